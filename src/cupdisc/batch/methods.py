"""A paragraph for a paper, and what to cite. It says only what is true of this run, and names no photo or patient."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from cupdisc.batch.tabulation import Row, Tabulation
from cupdisc.panels import dataset_of
from cupdisc.wording import counted, series

PAPER = (
    "Wu J, Fang H, Shang F, Wang Z, Yang D, Zhou W, Yang Y, Xu Y. Learning self-calibrated optic disc and cup "
    "segmentation from multi-rater annotations. MICCAI 2022. arXiv:2206.05092."
)
PAPERS_METHOD = "self-calibrated"


def methods(
    options: Mapping[str, Any], tabulation: Tabulation, rows: Iterable[Row], on_the_cohort: Sequence[str]
) -> str:
    """Markdown. A run of format 1 kept no more of its model than its identity."""
    model, (outlined, measures) = options.get("model_facts", {}), tabulation.methods()
    software = f"cupdisc {series(options['versions'])}"
    by_the_paper = model.get("method") == PAPERS_METHOD
    sentences = [
        f"{outlined} {'was' if len(tabulation.task.structures) == 1 else 'were'} outlined automatically with "
        f"{software} [1], using {_model(options['model_identity'], model)}.",
        *["The model learns from several raters at once, by self-calibration [2]."] * by_the_paper,
        f"Its outlines are its prediction for a panel of {_panel(options['panel'])}.",
        measures,
        *_counts(rows, tabulation.noun),
        *on_the_cohort,
    ]
    cited = [f"The cupdisc contributors. {software}. Software.", *[PAPER] * by_the_paper]
    blocks = [
        "# Methods",
        _as_text(" ".join(sentences)),
        "## To cite",
        "\n".join(f"{number}. {work}" for number, work in enumerate(cited, 1)),
        *[f"The model's terms, and the data to credit: {_as_text(model.get('terms', ''))}"] * bool(model.get("terms")),
    ]
    return "\n\n".join(blocks) + "\n"


def _model(identity: str, facts: Mapping[str, Any]) -> str:
    if not facts:
        return f"the model {identity}"
    name = f"its bundled model ({identity})" if facts["bundled"] else f"the model {identity}"
    method = "" if facts["method"] == PAPERS_METHOD else f" by the method {facts['method']!r}"
    start = " from an earlier model" if facts["tuned"] else ""
    pictures = {dataset: count for dataset, count in facts["trained_on"].items() if count}
    data = f" on {counted(sum(pictures.values()), 'outlined picture')} ({', '.join(pictures)})" if pictures else ""
    return f"{name}, trained{method}{start}{data}"


def _panel(raters: Sequence[str]) -> str:
    """Without their names, which may be people's."""
    datasets = Counter(map(dataset_of, raters))
    if len(datasets) == 1:
        return f"{counted(len(raters), 'rater')} of {min(datasets)}"
    return f"{counted(len(raters), 'rater')} ({series(f'{count} of {name}' for name, count in datasets.items())})"


def _counts(rows: Iterable[Row], noun: str) -> Iterator[str]:
    codes: dict[str, Counter[str]] = {status: Counter() for status in ("ok", "review", "refused", "excluded")}
    decisions: Counter[str] = Counter()
    for row in rows:
        codes[row["status"]][row["reason_code"] or "no reason given"] += 1
        decisions.update(filter(None, [row.get("decision")]))
    total, flagged = sum(found.total() for found in codes.values()), codes["review"].total()
    yield f"Of {counted(total, noun)}, {_were(codes['ok'].total() + flagged)} measured."
    if count := codes["refused"].total():
        yield f"{count:,} could not be measured ({_itemised(codes['refused'])})."
    if count := codes["excluded"].total():
        yield f"{_were(count)} excluded on review ({_itemised(codes['excluded'])})."
    if flagged:
        yield f"Of those measured, {_were(flagged)} flagged by automatic checks ({_itemised(codes['review'])})."
    if decisions:
        yield f"{counted(decisions.total(), noun)} had a decision on review ({_itemised(decisions)})."


def _were(count: int) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'}"


def _itemised(codes: Counter[str]) -> str:
    return "; ".join(f"{code.replace('_', ' ')}: {count:,}" for code, count in codes.most_common())


def _as_text(words: str) -> str:
    """Names of structures and data sets are users' text, which Markdown must not take for tags, links or emphasis."""
    return re.sub(r"[\\`*<>&]|(?<=\])\(|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(words.split()))
