"""`cupdisc.compare`."""

from collections.abc import Sequence
from pathlib import Path

from cupdisc.api.datasets import read_datasets
from cupdisc.api.fusions import FUSIONS, fusion_named
from cupdisc.api.load import load
from cupdisc.datasets.records import Dataset, Findings, raters_of
from cupdisc.datasets.splits import complete_split, leaks, with_test_split
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, claim_folder, write_text
from cupdisc.panels import as_names
from cupdisc.report.pages import write_page
from cupdisc.tables import write_table
from cupdisc.tasks import FUNDUS


def compare(
    dataset: Paths,
    out: str | Path,
    *,
    methods: str | Sequence[str] | None = None,
    seeds: Sequence[int] = (0,),
    epochs: int | None = None,
    preset: str = "default",
    split: str = "test",
) -> Path:
    """Train methods alike from ImageNet weights, and write the paper's tables and figure. Returns the page.

    The same call carries on after a stop. Another call with other `methods` or `seeds` adds to the same tables.
    """
    require_training()
    if split not in ("val", "test"):
        raise InputError(f"The split is {split!r}. Score on val or test.")
    out, given = Path(out), read_datasets(dataset)
    given.findings.errors += leaks(given.records)
    given.findings.settle()
    records = complete_split(with_test_split(given.records), seed=0)
    scored = [record for record in records if record.split == split and record.sources]

    from cupdisc.comparison import runs
    from cupdisc.comparison.scores import figure, score_runs
    from cupdisc.comparison.tables import tables

    data, shared = Dataset(records, given.findings), {"epochs": epochs, "preset": preset}
    claim_folder(out, overwrite=(out / runs.PLAN).exists())
    runs.agree_plan(out, data, shared)
    runs.train_runs(FUNDUS, load, out, data, as_names(methods) or runs.EVERYTHING, seeds, shared)
    finished = runs.finished_runs(out)
    models = {run: load(run.path, threads=1) for run in finished}

    references, left_out = {}, []
    ours = next((run.path for run in finished if run.name == runs.OURS), None)
    for name in FUSIONS:
        try:
            if name != "majority" and all(len(record.sources) < 2 for record in scored):
                raise InputError("No photo has more than one rater, so every fusion is the same.")
            if name == "self" and ours is None:
                raise InputError("It needs the self-calibrated method.")
            references[name] = fusion_named(name, records, ours, raters_of(scored))
        except InputError as error:
            left_out.append(f"The {name} column is left out. {error}")
    found = tables(score_runs(models, references, scored, Findings()), finished, list(references), raters_of(scored))
    for table in found:
        write_table(
            out / f"{table.name}.csv",
            table.headings,
            (dict(zip(table.headings, row, strict=True)) for row in table.rows),
        )
        write_text(out / f"{table.name}.tex", table.latex())
    steps = models[finished[0]].card.settings["steps"]
    trained = sum(record.split == "train" for record in records)
    about = f"Trained on {trained} photos for {steps} steps each, and scored on {len(scored)} whole {split} photos."
    return write_page(
        out / "report.html", "comparison", about=about, left_out=left_out, tables=found, figure=figure(models, scored)
    )
