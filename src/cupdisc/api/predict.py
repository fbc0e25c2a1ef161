"""`cupdisc.predict`, `cupdisc.demo` and `cupdisc.draw_report`: runs over photos, and their pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from typing import Any

from cupdisc import modelfile
from cupdisc.api import worker
from cupdisc.api.results import (
    EARLIER,
    REPORT,
    SHARE,
    expect_new_results,
    prepare_report,
    table_names,
    task_of_run,
    write_results,
)
from cupdisc.batch import pools
from cupdisc.batch.edits import check_tables
from cupdisc.batch.inputs import find_pictures, own_columns
from cupdisc.batch.journal import open_journal
from cupdisc.batch.orders import EXPORTS, MAY_MEND, Options
from cupdisc.batch.plan import check_options, plan
from cupdisc.batch.run import run
from cupdisc.errors import InputError
from cupdisc.files import JOURNAL, Paths, absolute, as_paths, claim_folder, write_json
from cupdisc.panels import as_names, members
from cupdisc.parallel import cores
from cupdisc.progress import log
from cupdisc.review import columns_for
from cupdisc.tasks import task_of
from cupdisc.version import __version__

EXAMPLE = modelfile.BUNDLED.with_name("example.jpg")
LEAST_SHARE = 4  # Photos, for a worker to be worth starting.


@dataclass(frozen=True)
class Run:
    """The counts of a finished run. The rest is in its folder."""

    out: Path
    ok: int
    review: int
    refused: int
    may_mend: int  # Of the refused: those that the same call will try again.
    findings: Sequence[str] = ()  # Sentences on its participants, which name their tables.


def predict(
    photos: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    panel: str | Sequence[str] | None = None,
    names: str | None = None,
    masks: bool = True,
    export: str | Sequence[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = pools.SECONDS_A_PHOTO,
    overwrite: bool = False,
) -> Run:
    """Segment and measure files, folders or the photos that a table lists. The same call resumes a broken run.

    `names` takes details from file names, as in "{patient}_{eye}_{visit}.jpg" or "ukbiobank".
    `export` adds any of "raters", "probabilities", "overlays" and "contours". `timeout` is in seconds a photo.
    """
    out, path = Path(out), absolute(modelfile.model_path(model))
    card, asked = modelfile.read_card(path), as_names(panel)
    modelfile.read_graphs(path, card)  # So that a damaged model is refused before the folder is touched.
    exports = {*as_names(export), *["masks"] * masks}
    if unknown := exports - set(EXPORTS):
        raise InputError(f"There is no export {min(unknown)!r}. Choose from: {', '.join(EXPORTS[1:])}.")
    chosen = members(asked or card.default_panel, card.raters)
    inputs, task = as_paths(photos), task_of(card)
    columns = task.tabulation().columns
    entries, root = find_pictures(inputs, names=names, ours=[*columns, *columns_for(task.quantities)])
    options = Options(
        model=str(path),
        model_identity=card.identity,
        model_facts=_facts(path, card),
        versions=[__version__],
        task=card.task,
        panel=chosen,
        exports=sorted(exports),
        root=str(root),
        out=str(absolute(out)),
        own_columns=own_columns(entries),
    )
    claim_folder(out, overwrite or (out / JOURNAL).exists(), [*inputs, *(entry.path for entry in entries)])
    with open_journal(out) as journal:
        if overwrite:
            for table in table_names(task_of_run(journal) if journal.options else task):
                (out / table).unlink(missing_ok=True)
        else:
            check_options(journal, options)
            check_tables(journal, table_names(task))
            options["versions"] = list(dict.fromkeys([*journal.options.get("versions", []), __version__]))
        expect_new_results(journal)
        due = plan(journal, task, entries, options, overwrite)
        if len(due) < len(entries):
            log.info("%d of %d photos were already done.", len(entries) - len(due), len(entries))
        if scheduler:
            pool = pools.cluster(worker.PROGRAM, options, scheduler, timeout)
        elif len(entries) > 1 or worker.started:
            count = min(workers or min(cores(), ceil(len(due) / LEAST_SHARE)), len(due))
            pool = pools.processes(worker.workers(max(count, 1)), options, timeout)
        else:
            pool = pools.here(worker.work, options)
        prepare_report()
        run(journal, [*columns, *options["own_columns"]], due, pool)
        totals, findings = write_results(journal)
    if (out / EARLIER).exists():
        log.info("Photos of earlier runs that were not asked for now are in %s.", out / EARLIER)
    counts = {status: totals.statuses[status] for status in ("ok", "review", "refused")}
    record = {"cupdisc": __version__, "finished": datetime.now(UTC).isoformat(timespec="seconds")}
    used = {"model": path.name, "model_identity": card.identity, "panel": asked or card.default_panel, "raters": chosen}
    places = {"root": options["root"], "out": options["out"]}
    write_json(
        out / "run.json", record | used | places | {"task": card.task, "exports": options["exports"], "photos": counts}
    )
    return Run(out, **counts, may_mend=sum(totals.codes[code] for code in MAY_MEND), findings=findings)


def _facts(path: Path, card: modelfile.Card) -> dict[str, Any]:
    return {
        "bundled": path == absolute(modelfile.BUNDLED),
        "method": card.method,
        "tuned": str(card.settings.get("init")).startswith("model "),
        "trained_on": {dataset: counts.get("train_photos", 0) for dataset, counts in card.data.items()},
        "terms": card.terms,
    }


def demo(out: str | Path = "demo", *, overwrite: bool = False) -> Run:
    """Segment the example photo with the bundled model."""
    return predict(EXAMPLE, out, export="overlays", overwrite=overwrite)


def draw_report(folder: str | Path, photos: Paths = (), *, share: bool = False) -> Path:
    """Write a run's page again with `photos` drawn on it; or, with `share`, a page of totals without any name."""
    folder = Path(folder)
    if not (folder / JOURNAL).is_file():
        raise InputError(f"{folder}: holds no run. Give the folder that `cupdisc predict` wrote.")
    with open_journal(folder, shared=True) as journal:
        if not journal.options:
            raise InputError(f"{folder}: its run never began. Run `cupdisc predict` again.")
        for photo in as_paths(photos):
            # They load what runs a model, which a run leaves to its workers.
            from cupdisc.batch.drawing import draw
            from cupdisc.report.views import view_of_mask

            draw(worker.work, view_of_mask, journal, task_of_run(journal), photo)
        write_results(journal, tables=False, share=share)
    return folder / (SHARE if share else REPORT)
