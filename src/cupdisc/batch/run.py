"""A run over many photos. The same call carries on where an earlier one stopped."""

import heapq
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

from cupdisc.batch.inputs import Entry
from cupdisc.batch.journal import Journal
from cupdisc.batch.orders import MAY_MEND, Options, Order, Outcome
from cupdisc.batch.pools import Pool
from cupdisc.errors import InputError
from cupdisc.files import absolute, name_under
from cupdisc.measure.measurements import MEASURE_COLUMNS
from cupdisc.parallel import cores, in_parallel
from cupdisc.progress import log, progress_bar
from cupdisc.tables import appending, write_table

TABLE = "measurements.csv"
COLUMNS = [
    *("photo", "status", "reason", "mask"),
    *MEASURE_COLUMNS[:3],
    *("reason_code", "quality", "patient", "eye", "visit"),
    *MEASURE_COLUMNS[3:],
]
FIRST_DRAWN, WORST_DRAWN = 12, 24  # Photos that the report shows unasked.
MUST_MATCH = {"model_identity": "model", "panel": "panel", "exports": "exports"}


def join(journal: Journal, options: Options, overwrite: bool) -> Options:
    """Begin a run in the journal's folder, or take up the one that is there."""
    earlier, out = journal.options, Path(options["out"])
    if earlier and not overwrite:
        ours: Mapping[str, object] = options
        differs = [name for key, name in MUST_MATCH.items() if earlier[key] != ours[key]]
        if not Path(options["root"]).is_relative_to(earlier["root"]):
            differs.append("folder of photos")
        if differs:
            raise InputError(
                f"{out}: holds a run with a different {' and '.join(differs)}. "
                f"Choose another --out, or add --overwrite."
            )
        return options | {"root": earlier["root"]}
    for name in journal.files():
        _remove(out, name)
    journal.start(dict(options))
    return options


def run(entries: Sequence[Entry], options: Options, journal: Journal, pool: AbstractContextManager[Pool]) -> None:
    out, root = Path(options["out"]), Path(options["root"])
    names = [name_under(root, entry.path) for entry in entries]
    journal.reorder(names)
    due = [place for place, entry in enumerate(entries) if not _is_done(journal, out, names[place], entry)]
    if len(due) < len(entries):
        log.info("%d of %d photos were already done.", len(entries) - len(due), len(entries))
    redone = {entries[place].shown for place in due}
    write_table(out / TABLE, COLUMNS, (row for row in journal.rows() if row["photo"] not in redone))
    worst = [-1.0] * WORST_DRAWN  # A heap of the lowest qualities drawn so far, negated.

    def orders() -> Iterator[tuple[int, Order]]:
        for place in due:
            entry = entries[place]
            about = {"path": entry.path, "name": names[place], "eye": entry.eye, "mm_per_pixel": entry.mm_per_pixel}
            yield place, Order(**about, draw=place < FIRST_DRAWN, draw_below=-worst[0])  # type: ignore[typeddict-item]

    def do(job: tuple[int, Order]) -> tuple[int, str | None, Outcome]:
        # Stamped first, so that a photo that changes while it is read is done again.
        return job[0], _stamp(entries[job[0]]), workers.do(job[1])

    with pool as workers, appending(out / TABLE, COLUMNS) as append, progress_bar("Photos", len(due)) as show:
        for done, (place, stamp, outcome) in enumerate(in_parallel(do, orders(), workers.width), 1):
            row = outcome["row"] = _about(entries[place]) | outcome["row"]
            if outcome["view"]:
                outcome["view"]["photo"] = names[place]
                heapq.heappushpop(worst, -row["quality"])
            for stale in journal.find(names[place])[1].keys() - outcome["files"].keys():
                _remove(out, stale)
            journal.record(names[place], place, None if row["reason_code"] in MAY_MEND else stamp, dict(outcome))
            append(row)
            show(done, "")
    write_table(out / TABLE, COLUMNS, journal.rows())


def draw(journal: Journal, photo: Path) -> None:
    """Add the view of a photo that the run has measured, named by its path or by the end of its path."""
    from cupdisc.batch.work import work

    options = cast(Options, journal.options)
    root = Path(options["root"])
    found = journal.named(photo.as_posix()) or journal.named(name_under(root, str(absolute(photo))))
    if len(found) != 1:
        raise InputError(f"{photo}: names {len(found)} photos of this run. Give it as it stands in {TABLE}.")
    ((name, row),) = found
    if row["status"] == "refused":
        raise InputError(f"{photo}: was refused, so there is nothing to draw. {row['reason']}")
    order = Order(path=str(root / name), name=name, eye="", mm_per_pixel=None, draw=True, draw_below=0)
    outcome = work(options | {"exports": []}, order, cores())
    if outcome["view"] is None or abs(outcome["row"]["vcdr"] - row["vcdr"]) > 0.001:
        raise InputError(f"{root / name}: has gone or changed since the run. Run `cupdisc predict` again first.")
    journal.add_view(name, outcome["view"] | row | {"photo": name, "asked": True})


def _about(entry: Entry) -> dict[str, Any]:
    return {"photo": entry.shown, "patient": entry.patient, "eye": entry.eye, "visit": entry.visit}


def _stamp(entry: Entry) -> str | None:
    try:
        facts = Path(entry.path).stat()
    except OSError:
        return None
    return json.dumps([facts.st_size, facts.st_mtime_ns, *entry[2:]])


def _is_done(journal: Journal, out: Path, name: str, entry: Entry) -> bool:
    """A finished photo that cannot be reached just now keeps its row."""
    stamp, files = journal.find(name)
    if stamp is None or (now := _stamp(entry)) is None:
        return stamp is not None
    return now == stamp and all(
        (out / file).is_file() and (out / file).stat().st_size == size for file, size in files.items()
    )


def _remove(out: Path, name: str) -> None:
    if (out / name).resolve().is_relative_to(out.resolve()):  # A run folder may have come from anyone.
        (out / name).unlink(missing_ok=True)
