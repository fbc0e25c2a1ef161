"""Journals of format 1, and what that format's code wrote beside them. None of this may follow later changes."""

import csv
import io
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from statistics import fmean
from typing import Any

from cupdisc.files import checksum

ABOUT = ("photo", "patient", "eye", "visit")
COLUMNS = (
    "photo,status,reason,mask,vcdr,vcdr_low,vcdr_high,reason_code,quality,patient,eye,visit,hcdr,acdr,disc_x,disc_y,"
    "disc_height_px,disc_width_px,cup_height_px,cup_width_px,disc_area_px2,cup_area_px2,rim_area_px2,disc_height_mm,"
    "disc_width_mm,cup_height_mm,cup_width_mm,disc_area_mm2,cup_area_mm2,rim_area_mm2,disc_ovality,rim_inferior,"
    "rim_superior,rim_nasal,rim_temporal,isnt,rim_narrowest,rim_narrowest_degrees,rim_narrowest_sector,ddls,"
    "ddls_disc_size"
)
IMPLIED = {
    "task": {"name": "fundus", "structures": ["disc", "cup"], "nested": True, "window": None},
    "versions": ["0.1.0"],
    "own_columns": [],
}
MEANS, SIDES = ("vcdr", "hcdr", "acdr", "rim_narrowest"), ("right", "left", "difference", "unknown_eye")


def migrate(db: sqlite3.Connection, folder: Path, schema: Iterable[str]) -> None:
    """Lay out the `schema`, and fill it from the tables of format 1 if they are there."""
    old = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE name IN ('run', 'photos')")]
    for name in old:
        db.execute(f"ALTER TABLE {name} RENAME TO {name}_1")
    for statement in schema:
        db.execute(statement)
    found = len(old) == 2 and db.execute("SELECT options FROM run_1").fetchone()
    run = [json.loads(found[0]) | IMPLIED, _tables(db, folder)] if found else [{}, {}]
    db.execute("INSERT INTO run VALUES (?, ?)", list(map(json.dumps, run)))
    if found:
        _copy_photos(db, folder, json.loads(found[0])["root"])
    for name in old:
        db.execute(f"DROP TABLE {name}_1")


def _copy_photos(db: sqlite3.Connection, folder: Path, root: str) -> None:
    system = PurePosixPath if root.startswith("/") else PureWindowsPath
    for place, (key, stamp, files, row, view) in enumerate(
        db.execute("SELECT name, stamp, files, row, view FROM photos_1 ORDER BY place, name")
    ):
        name, row, stamp = key.decode("utf-8", "surrogatepass"), json.loads(row), stamp and json.loads(stamp)
        eye, scale = (stamp[3], stamp[5]) if stamp else (row["eye"], None)
        about = {column: row[column] for column in ABOUT} | {"eye": eye, "eye_source": "table" if eye else ""}
        reading = {column: value for column, value in row.items() if column not in (*ABOUT, "mask")}
        measured = row["status"] != "refused"
        content = [
            about,
            [eye, scale],
            stamp and [stamp[0], None, stamp[1]],  # With no CRC it is read again, by today's definitions.
            [_written(folder, name, file, size) for file, size in json.loads(files).items()],
            reading | ({"eye": row["eye"]} if measured else {}),
            {"header": _header(row, eye, scale), "rim": None} if measured else None,
        ]
        path = str(system(root, name)).encode("utf-8", "surrogatepass")
        values = [path, key, place, *(None if value is None else json.dumps(value) for value in content)]
        id = db.execute("INSERT INTO photos VALUES (NULL,?,?,?,?,?,?,?,?,?)", values).lastrowid
        if view:
            db.execute("INSERT INTO views VALUES (?, ?)", [id, view])


def _written(folder: Path, name: str, file: str, size: int) -> list[Any]:
    """Only sizes were kept, so a file of another size counts as edited."""
    export, _, suffix = file.rpartition(f"/{name}")
    now = checksum((folder / file).read_bytes()) if (folder / file).is_file() else [0, None]
    return [export, suffix, size, now[1] if now[0] == size else None]


def _header(row: dict[str, Any], eye: str, scale: float | None) -> list[Any]:
    """An eye or a scale that the user did not give came from the photo's file."""
    scaled = row["disc_height_mm"] and not scale
    spacing = [row[f"disc_{size}_mm"] / row[f"disc_{size}_px"] for size in ("width", "height")] if scaled else None
    return ["" if eye else row["eye"], spacing, "LF"]


def _tables(db: sqlite3.Connection, folder: Path) -> dict[str, Any]:
    """The tables as they were written, so that a person's edits show."""

    def rows() -> Iterator[dict[str, Any]]:
        return (json.loads(row) for (row,) in db.execute("SELECT row FROM photos_1 ORDER BY place, name"))

    columns, means = COLUMNS.split(","), [f"{mean}_{side}" for mean in MEANS for side in SIDES]
    by_visit = ["patient", "visit", "status", *means, "photos_used", "photos_left_out"]
    growing = None if (folder / "run.json").exists() else columns
    return {
        "measurements.csv": {"checksums": [_checksum(columns, rows())], "growing": growing},
        "participants.csv": {"checksums": [_checksum(by_visit, _participants(rows()))]},
    }


def _checksum(columns: list[str], rows: Iterable[dict[str, Any]]) -> list[int]:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if value != value else f"{value:.4f}"
        return f"'{value}" if isinstance(value, str) and re.match(r"'*[=+\-@\t\r]", value) else value

    writer = csv.writer(text := io.StringIO())
    writer.writerow(columns)
    writer.writerows([cell(row.get(column)) for column in columns] for row in rows)
    return checksum(text.getvalue().encode("utf-8", "replace"))


def _participants(rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    visits = defaultdict(list)
    for row in rows:
        if row["patient"]:
            kept = {key: row.get(key) for key in (*ABOUT, "status", *MEANS)}
            visits[row["patient"].casefold(), row["visit"].casefold()].append(kept)
    for photos in visits.values():
        summary: dict[str, Any] = {"patient": photos[0]["patient"], "visit": photos[0]["visit"]}
        used: list[Any] = []
        for eye in ("right", "left", ""):
            ok, review = (
                [p for p in photos if (p["eye"], p["status"]) == (eye, status)] for status in ("ok", "review")
            )
            if best := ok or review:
                used += best
                summary |= {f"{mean}_{eye or 'unknown_eye'}": fmean(p[mean] for p in best) for mean in MEANS}  # type: ignore[misc]
        if "vcdr_right" in summary and "vcdr_left" in summary:
            summary |= {f"{mean}_difference": summary[f"{mean}_right"] - summary[f"{mean}_left"] for mean in MEANS}
        yield summary | {
            "status": "review" if any(p["status"] == "review" for p in used) else "ok" if used else "refused",
            "photos_used": " | ".join(p["photo"] for p in used),
            "photos_left_out": " | ".join(str(p["photo"]) for p in photos if p not in used),
        }
