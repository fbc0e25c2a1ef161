"""`cupdisc.predict`, `cupdisc.demo` and `cupdisc.draw_report`: runs over photos, and their pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cupdisc import modelfile
from cupdisc.batch import pools, run
from cupdisc.batch.inputs import find_pictures
from cupdisc.batch.journal import JOURNAL, Journal, open_journal
from cupdisc.batch.orders import EXPORTS, MAY_MEND, Options
from cupdisc.batch.participants import PARTICIPANT_COLUMNS, participants
from cupdisc.errors import InputError
from cupdisc.files import Paths, absolute, as_paths, claim_folder, write_json
from cupdisc.panels import as_names, members, shown_names
from cupdisc.parallel import cores
from cupdisc.progress import log
from cupdisc.report.pages import write_page
from cupdisc.report.run import Totals, write_run_page
from cupdisc.tables import write_table
from cupdisc.version import __version__

EXAMPLE = Path(modelfile.__file__).parent / "data" / "example.jpg"


@dataclass(frozen=True)
class Run:
    """The counts of a finished run. The rest is in its folder."""

    out: Path
    ok: int
    review: int
    refused: int
    may_mend: int  # Of the refused: those that the same call will try again.


def predict(
    photos: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    panel: str | Sequence[str] | None = None,
    masks: bool = True,
    export: str | Sequence[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = pools.SECONDS_A_PHOTO,
    overwrite: bool = False,
) -> Run:
    """Segment and measure files, folders or the photos that a table lists. The same call resumes a broken run.

    `export` adds any of "raters", "probabilities", "overlays" and "contours". `timeout` is in seconds a photo.
    """
    out, path = Path(out), absolute(modelfile.model_path(model))
    card, names = modelfile.read_card(path), as_names(panel)
    for part in modelfile.GRAPHS:
        modelfile.read_part(path, card, part)  # So that a damaged model is refused before the folder is touched.
    exports = {*as_names(export), *["masks"] * masks}
    if unknown := exports - set(EXPORTS):
        raise InputError(f"There is no export {min(unknown)!r}. Choose from: {', '.join(EXPORTS[1:])}.")
    chosen = members(names or card.default_panel, card.raters)
    entries, root = find_pictures(as_paths(photos))
    options = Options(
        model=str(path),
        model_identity=card.identity,
        panel=chosen,
        exports=sorted(exports),
        root=str(root),
        out=str(absolute(out)),
    )
    claim_folder(out, overwrite or (out / JOURNAL).exists(), as_paths(photos))
    with open_journal(out) as journal:
        options = run.join(journal, options, overwrite)
        if scheduler:
            pool = pools.cluster(options, scheduler, timeout)
        else:
            pool = pools.processes(options, workers or cores(), timeout) if len(entries) > 1 else pools.here(options)
        run.run(entries, options, journal, pool)
        totals = _write_pages(out, journal)
        if any(row["patient"] for row in journal.rows()):
            write_table(out / "participants.csv", PARTICIPANT_COLUMNS, participants(journal.rows()))
        else:
            (out / "participants.csv").unlink(missing_ok=True)
    if totals.photos > len(entries):
        log.warning("The table keeps %d rows of earlier runs. --overwrite starts afresh.", totals.photos - len(entries))
    counts = {status: totals.statuses[status] for status in ("ok", "review", "refused")}
    record = {"cupdisc": __version__, "finished": datetime.now(UTC).isoformat(timespec="seconds")}
    asked = {"model": path.name, "model_identity": card.identity, "panel": names or card.default_panel}
    write_json(
        out / "run.json",
        record | asked | {"raters": chosen, "root": options["root"], "exports": options["exports"], "photos": counts},
    )
    return Run(out, **counts, may_mend=sum(totals.codes[code] for code in MAY_MEND))


def demo(out: str | Path = "demo", *, overwrite: bool = False) -> Run:
    """Segment the example photo with the bundled model."""
    return predict(EXAMPLE, out, export="overlays", overwrite=overwrite)


def draw_report(folder: str | Path, photos: Paths = (), *, share: bool = False) -> Path:
    """Write a run's page again with `photos` drawn on it; or, with `share`, a page of totals without any name."""
    folder = Path(folder)
    if not (folder / JOURNAL).is_file():
        raise InputError(f"{folder}: holds no run. Give the folder that `cupdisc predict` wrote.")
    with open_journal(folder) as journal:
        if share:
            return write_page(folder / "share.html", "share", totals=Totals.of(journal.rows()))
        for photo in as_paths(photos):
            run.draw(journal, photo)
        _write_pages(folder, journal)
    return folder / "report.html"


def _write_pages(out: Path, journal: Journal) -> Totals:
    totals, panel = Totals.of(journal.rows()), shown_names((journal.options or {}).get("panel", []))
    write_run_page(out / "report.html", totals, journal.rows(), journal.views(), panel)
    return totals
