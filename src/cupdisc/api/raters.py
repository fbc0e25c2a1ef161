"""`cupdisc.compare_raters`."""

from collections.abc import Sequence
from pathlib import Path

from cupdisc.api.contenders import task_of_models
from cupdisc.api.load import load
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.writing import files_read
from cupdisc.evaluation.raters import RaterStudy, study_raters
from cupdisc.files import Paths, claim_folder
from cupdisc.modelfile import model_path
from cupdisc.report.raters import write_raters_page
from cupdisc.tables import write_table


def compare_raters(
    dataset: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    structures: str | Sequence[str] | None = None,
    nested: bool = False,
    window: str | Sequence[float] | None = None,
    overwrite: bool = False,
) -> RaterStudy:
    """Find each rater's biases, their agreement, and the photos to discuss. `model` may be "bundled"."""
    out, models = Path(out), {model_path(model): load(model, threads=1)} if model else {}
    data = read_datasets(dataset, task=task_of_models(models, structures, nested, window, dataset))
    claim_folder(out, overwrite, files_read(data, model))
    study = study_raters(data.records, data.findings, next(iter(models.values()), None))
    for name, rows in (("raters", study.raters), ("adjudicate", study.adjudicate), ("pairs", study.pairs)):
        write_table(out / f"{name}.csv", list(rows[0]) if rows else ["photo"], rows)
    write_raters_page(out / "report.html", study)
    return study
