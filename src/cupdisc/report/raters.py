"""The page of `cupdisc raters`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings
from cupdisc.datasets.writing import photo_names
from cupdisc.evaluation.raters import Dispute, RaterStudy
from cupdisc.evaluation.readings import MODEL
from cupdisc.report.cards import PhotoCard, card_of
from cupdisc.report.charts import bland_altman, stroke_of
from cupdisc.report.pages import write_page
from cupdisc.report.reporting import Reporting, Section
from cupdisc.report.text import Label, known, number
from cupdisc.report.views import view_of_case
from cupdisc.wording import counted

MOST_SHOWN = 24


def bias_labels(study: RaterStudy) -> dict[str, Label]:
    """By column of `raters.csv`."""
    labels = {measure: study.task.reporting().label(measure) for measure in study.task.study().measures}
    biases = {f"{measure}_bias": label._replace(digits=label.digits + 1) for measure, label in labels.items()}
    return biases | {f"{name}_area_bias_percent": Label(f"{name} area", 1, "%") for name in study.task.structures}


def rater_lines(study: RaterStudy) -> Iterator[str]:
    """For the terminal: each rater's bias in the quantities or, where those were not graded, in the next measure."""
    labels = bias_labels(study)
    for row in study.raters:
        biases = [
            f"{label.short} bias {number(row[column], label.digits, '+')} {label.unit}".rstrip()
            for column, label in labels.items()
            if known(row[column])
        ]
        shown = ", ".join(biases[: len(study.task.quantities)]) or "none shared"
        yield f"{row['rater']}: {counted(row['photos'], 'photo')}, {shown}"


def write_raters_page(path: Path, study: RaterStudy) -> Path:
    reporting = study.task.reporting()
    pairs = {(pair[a], pair[b]): pair for pair in study.pairs for a, b in (("rater", "other"), ("other", "rater"))}
    names = photo_names([dispute.record for dispute in study.disputes]) if study.disputes else {}
    cards = (_card(reporting, study, one, names[one.record.photo]) for one in study.disputes[:MOST_SHOWN])
    return write_page(
        path,
        "raters",
        study=study,
        reporting=reporting,
        biases=[
            (column, label)
            for column, label in bias_labels(study).items()
            if any(known(row[column]) and abs(row[column]) > 1e-9 for row in study.raters)
        ],
        pairs=pairs,
        sections=[*reporting.rater_sections(study), *_plots(reporting, study)],
        cards=list(filter(None, cards)),
    )


def _plots(reporting: Reporting, study: RaterStudy) -> Iterator[Section]:
    for quantity, label in reporting.quantities.items():
        shared = study.beside_the_others[quantity]
        reach = max(float(np.abs(ours - others).max(initial=0)) for ours, others in shared.values())
        charts = [
            bland_altman(
                f"{rater} minus the others",
                label,
                (ours.tolist(), others.tolist()),
                study.task.most,
                reach,
                stroke_of(index),
            )
            for index, (rater, (ours, others)) in enumerate(shared.items())
            if len(ours)
        ]
        note = "Dashed lines are the mean difference and the 95% limits of agreement."
        yield Section(f"Bland\N{EN DASH}Altman plots of the {label.short}", note, charts)


def _card(reporting: Reporting, study: RaterStudy, dispute: Dispute, name: str) -> PhotoCard | None:
    if not (case := open_record(dispute.record, Findings())):
        return None
    row, drawn = dispute.row, {study.names[rater]: case.gradings[rater] for rater in dispute.raters}
    caption = f"Disagreement {number(row['disagreement'], 0)}." + f" Outlier: {row['outlier']}." * bool(row["outlier"])
    view = view_of_case(case, drawn, dispute.model)
    if "consensus" in view:
        view["raters"][MODEL] = view.pop("consensus")
    return card_of(reporting, view, name, caption, everyone=list(study.names.values()))
