"""The paper's three tables, and the paired differences behind them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.comparison.runs import ABLATIONS, OURS, Run
from cupdisc.comparison.scores import SHOWN, UNSURE, Key, Scores, shown_keys
from cupdisc.metrics import bootstrap
from cupdisc.panels import shown_names

PAIRED = (
    "The mean difference on the same photos, with its 95% bootstrap interval. It does not include the luck of the seed."
)
LATEX_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


@dataclass(frozen=True)
class Table:
    name: str  # Of its files.
    title: str
    note: str
    headings: list[str]
    rows: list[list[str]]

    def latex(self) -> str:
        head, *body = (" & ".join(map(_for_latex, row)) + r" \\" for row in (self.headings, *self.rows))
        start = rf"\begin{{tabular}}{{l{'c' * (len(self.headings) - 1)}}}"
        return "\n".join([f"% {self.title}", start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _for_latex(text: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda match: LATEX_ESCAPES.get(match[0], f"\\{match[0]}"), text)


def _mean(scores: Scores, key: Key) -> str:
    return " / ".join(f"{np.nanmean(values):.2f}" if np.isfinite(values).any() else "" for values in scores.of(key).T)


def _difference(scores: Scores, key: Key, other: Key) -> str:
    cells = []
    for values in (scores.of(key) - scores.of(other)).T:
        known = [(value, patient) for value, patient in zip(values, scores.patients, strict=True) if np.isfinite(value)]
        cells.append(
            "{mean:.2f} ({low:.2f} to {high:.2f})".format_map(bootstrap(*zip(*known, strict=True))) if known else ""
        )
    return " / ".join(cells).replace("-", "\N{MINUS SIGN}")


def tables(scores: Scores, runs: Sequence[Run], references: Sequence[str]) -> list[Table]:
    seeds = Counter(run.name for run in runs)
    columns = [f"{name} (circular)" if name == "self" else name for name in references]
    methods = [name for name in seeds if name not in ABLATIONS]
    rows = [
        [name, str(seeds[name]), *(_mean(scores, (name, -1, against)) for against in references)] for name in methods
    ]
    note = (
        "Means over the seeds. The self-fusion label comes from the self-calibrated model, so that column favours it."
    )
    second = Table("table2", "Table 2: each method against each reference", note, ["method", "seeds", *columns], rows)
    if OURS not in seeds:
        return [second]
    leads = [
        [name, *(_difference(scores, (OURS, -1, against), (name, -1, against)) for against in references)]
        for name in methods
        if name != OURS
    ]
    found = [
        _recurrences(scores, references, columns),
        second,
        Table("differences", "Self-calibration minus each other method", PAIRED, ["method", *columns], leads),
        _ablations(scores, seeds),
    ]
    return [table for table in found if table.rows]


def _recurrences(scores: Scores, references: Sequence[str], columns: Sequence[str]) -> Table:
    keys = {key for photo in scores.photos for key in photo if key[0] == OURS}
    steps, known = 1 + max(step for _, step, _ in keys), {against for _, _, against in keys}
    labels = dict(zip([*scores.raters, *references], [*shown_names(scores.raters), *columns], strict=True))
    labels |= {UNSURE: "unsure pixels, %"} | {key: key for count in SHOWN for key in shown_keys(count)}
    rows = [
        [
            label,
            *(_mean(scores, (OURS, step, against)) for step in range(steps)),
            _difference(scores, (OURS, -1, against), (OURS, 0, against)),
        ]
        for against, label in labels.items()
        if against in known
    ]
    note = (
        "Each rater's head against that rater, and the consensus against each reference. Unsure pixels have a chance "
        "from 0.1 to 0.9, as a share of the structure. In the rows with outlines shown to the model, the raters take "
        'turns, and "all but" is the majority of those who are not shown. The last column is paired, with its 95% '
        "bootstrap interval, which does not include the luck of the seed."
    )
    headings = ["against", *(f"recurrence {step + 1}" for step in range(steps)), "last minus first"]
    return Table("table1", "Table 1: the recurrences", note, headings, rows)


def _ablations(scores: Scores, seeds: Counter[str]) -> Table:
    both, rows = (OURS, -1, "majority"), []
    for name in (name for name in reversed(ABLATIONS) if name in seeds):
        switches = ("no" if switch in ABLATIONS[name] else "yes" for switch in ("ssim", "attention"))
        key = (name, -1, "majority")
        rows.append([name, *switches, str(seeds[name]), _mean(scores, key), _difference(scores, both, key)])
    rows += [["both", "yes", "yes", str(seeds[OURS]), _mean(scores, both), ""]] * bool(rows)
    headings = ["variant", "SSIM", "attention", "seeds", "majority", "both minus this"]
    return Table("table3", "Table 3: SSIM and attention", PAIRED, headings, rows)
