"""`cupdisc.compare`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cupdisc.api.fusions import FUSIONS, fusion_named
from cupdisc.api.load import load
from cupdisc.comparison.careless import with_careless
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Findings, Record, raters_of
from cupdisc.datasets.splits import complete_split, leaks, with_test_split
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, as_paths, claim_folder, write_text
from cupdisc.fusion import Fusion
from cupdisc.modelfile import model_path
from cupdisc.panels import as_names
from cupdisc.report.pages import write_page
from cupdisc.tables import write_table
from cupdisc.tasks import task_for


def compare(
    dataset: Paths,
    out: str | Path,
    *,
    methods: str | Sequence[str] | None = None,
    seeds: Sequence[int] = (0,),
    epochs: int | None = None,
    preset: str = "default",
    split: str = "test",
    careless: str | Sequence[str] | None = None,
    adapt_to: Paths = (),
    locator: str | Path | None = None,
    structures: str | Sequence[str] | None = None,
    nested: bool = False,
    window: str | Sequence[float] | None = None,
) -> Path:
    """Train methods alike from ImageNet weights, and write the paper's tables and figure. Returns the page.

    The same call carries on after a stop. Another call with other `methods` or `seeds` adds to the same tables.
    The `careless` raters' outlines are spoilt in training. `adapt_to` are ungraded photos for the methods that adapt.
    `locator` is a model whose locator serves all, in place of training one.
    """
    require_training()
    if split not in ("val", "test"):
        raise InputError(f"The split is {split!r}. Score on val or test.")
    out, given = Path(out), read_datasets(dataset, task=task_for(structures, nested, window, dataset))
    given.findings.errors += leaks(given.records)
    given.findings.settle()
    data = replace(given, records=complete_split(with_test_split(given.records), seed=0))
    data = data.with_task(data.task.fitted_to([record for record in data.records if record.split == "train"]))

    from cupdisc.comparison import runs
    from cupdisc.comparison.figure import figure
    from cupdisc.comparison.plan import PLAN, Plan
    from cupdisc.comparison.scores import score_runs
    from cupdisc.comparison.tables import tables

    spoilt, start = as_names(careless), model_path(locator) if locator else None
    plan = Plan(with_careless(data, spoilt), split, epochs, preset, spoilt, as_paths(adapt_to), start)
    names = runs.checked(as_names(methods) or runs.EVERYTHING)
    claim_folder(out, (out / PLAN).exists(), [*files_read(given), *plan.adapt_to])
    plan.agree(out)
    runs.train_runs(plan, load, out, names, seeds)
    models = {run: load(run.path, threads=1) for run in runs.finished_runs(out)}
    ours = next((run.path for run in models if run.name == runs.OURS), None)
    references, left_out = _references(data.records, plan.scored, ours)
    found = tables(score_runs(models, references, plan.scored, Findings()), list(models), list(references))
    for table in found:
        rows = (dict(zip(table.headings, row, strict=True)) for row in table.rows)
        write_table(out / f"{table.name}.csv", table.headings, rows)
        write_text(out / f"{table.name}.tex", table.latex())
    return write_page(
        out / "report.html",
        "comparison",
        about=plan.description([model.card for model in models.values()]),
        structures=data.task.structures,
        warnings=[*plan.warnings, *left_out],
        tables=found,
        figure=figure(models, plan.scored),
    )


def _references(
    records: Sequence[Record], scored: Sequence[Record], ours: Path | None
) -> tuple[dict[str, Fusion], list[str]]:
    """With the reason for each that the data cannot give."""
    references, left_out = {}, []
    for name in FUSIONS:
        try:
            if name != "majority" and all(len(record.raters) < 2 for record in scored):
                raise InputError("No photo has more than one rater, so every fusion is the same.")
            if name == "self" and ours is None:
                raise InputError("It needs the self-calibrated method.")
            references[name] = fusion_named(name, records, ours, raters_of(scored))
        except InputError as error:
            left_out.append(f"The {name} column is left out. {error}")
    return references, left_out
