"""The review's own data set: a mask for each outline that was ever saved, and a manifest of those that stand."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cupdisc.datasets.additions import MANIFEST
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.manifest import manifest_columns, manifest_rows
from cupdisc.datasets.records import Record, Source
from cupdisc.datasets.writing import save_grading
from cupdisc.files import as_folder_name, checksum
from cupdisc.progress import log
from cupdisc.review.ledger import REFERENCE, REVIEW, Decision, Ledger
from cupdisc.tables import appending, write_table
from cupdisc.task import Task

LONGEST_STEM = 40

type Row = dict[str, Any]


class Gradings:
    def __init__(self, ledger: Ledger, task: Task) -> None:
        self.ledger, self.task, self.path = ledger, task, ledger.folder / MANIFEST
        self.columns = manifest_columns(task)

    def facts(self, decision: Decision, record: Record, grading: Grading | None) -> Row:
        """Write a decision's masks, under names that only the same masks can have. Returns what it must remember."""
        rater = f"{record.dataset}/{decision.rater}"
        record = replace(
            record,
            sources={},
            ungradable=(rater,),
            adjudicator=rater if decision.mode == "adjudicate" else "",
            started_from={rater: decision.fact("started_from") or ""},
            untouched=(rater,) if decision.fact("untouched") else (),
        )
        if grading:
            shape = tuple(decision.fact("shape"))
            mark = checksum(f"{decision.key} {shape}".encode())[1]
            stem = as_folder_name(record.photo.stem[:LONGEST_STEM])
            name = f"masks/{as_folder_name(decision.rater)}/{stem}.{mark:08x}{grading.digest[:8]}"
            source = self._save(grading, shape, name)
            record = replace(record, sources={rater: source}, ungradable=())
        (row,) = manifest_rows(record, self.ledger.folder)
        return {"row": row, "mask": row.get("mask")}

    def _save(self, grading: Grading, shape: tuple[int, int], name: str) -> Source:
        """A file that an earlier decision names too is never seen half written."""
        home = self.ledger.folder
        with TemporaryDirectory(dir=home, prefix=".") as pending:
            source = save_grading(grading, shape, self.task, Path(pending), name, home)
            for file in filter(Path.is_file, list(Path(pending).rglob("*"))):
                (path := home / file.relative_to(pending)).parent.mkdir(parents=True, exist_ok=True)
                file.replace(path)
        return source

    def drawn(self) -> list[str]:
        """The keys of the photos that someone has drawn on, or found ungradable."""
        standing = (one for track in self.ledger.tracks for one in self.ledger.all_standing(track).values())
        drawn = dict.fromkeys(one.key for one in standing if one.verdict != "accepted")
        return [key for key in drawn if not self.is_excluded(key)]

    def ever_had_rows(self, key: str) -> bool:
        return any(one.fact("row") for track in self.ledger.tracks for one in self.ledger.history(key, track))

    def is_excluded(self, key: str) -> bool:
        review = self.ledger.standing(key, REVIEW)
        return bool(review and review.verdict == "excluded")

    def standing(self, key: str) -> dict[str, Decision]:
        """By rater, what counts as their grading. One made blind comes before a correction of the model's."""
        if self.is_excluded(key):
            return {}
        review = self.ledger.standing(key, REVIEW)
        graded = (self.ledger.standing(key, track) for track in self.ledger.tracks if track[0] == "grade")
        found = [review if review and review.verdict == "corrected" else None, *graded]
        return {decision.rater: decision for decision in found if decision and decision.id not in self.ledger.outdated}

    def rows(self, key: str) -> list[Row]:
        standing = self.standing(key)
        rows = [decision.fact("row") for decision in standing.values()]
        reference = self.ledger.standing(key, REFERENCE)
        if reference and reference.id not in self.ledger.outdated and not self.is_excluded(key):
            # Their own grading stays a vote, beside the reference.
            voted = reference.rater in standing or reference.fact("voted")
            name = f"{reference.rater} (adjudicator)" if voted else reference.rater
            rows.append(reference.fact("row") | {"rater": name, "adjudicator": name})
        about = rows and (self.ledger.noted(f"about {key}") or {})
        return [row | about for row in rows] if about else rows

    def follow(self, records: Mapping[str, Record]) -> None:
        """Write the manifest again, with each photo's place and details as they are now."""
        with self.ledger.writing():
            for key, record in records.items():
                self._note_about(key, record)
            self._rewrite()

    def _note_about(self, key: str, record: Record) -> None:
        (row,) = manifest_rows(replace(record, sources={}, ungradable=("any/one",)), self.ledger.folder)
        self.ledger.note(f"about {key}", {name: row.get(name) for name in ("photo", "patient", "eye", "visit")})

    def catch_up(self, records: Mapping[str, Record]) -> None:
        """After decisions on these photos. Rows that are only added cost no more as the manifest grows."""
        with self.ledger.writing():
            noted = self.ledger.noted(MANIFEST) or {"last": 0}
            fresh = self.ledger.since(noted["last"])
            for key, record in records.items():
                if self.rows(key):
                    self._note_about(key, record)
            added = [self._added(decision) for decision in fresh]
            if None in added or self._checksum() != noted.get("checksum", []):
                return self._rewrite()
            with appending(self.path, self.columns) as append:
                for row in (row for rows in added for row in rows or ()):
                    append(row)
            self.ledger.note(MANIFEST, {"last": self.ledger.last, "checksum": self._checksum()})
        return None

    def _added(self, decision: Decision) -> list[Row] | None:
        """The rows that it adds to the manifest. None if it may change any that are there."""
        others = [one for track in self.ledger.tracks for one in self.ledger.history(decision.key, track)]
        others.remove(decision)
        if decision.mode == "grade" and all(one.mode == "grade" and one.rater != decision.rater for one in others):
            return [row for row in self.rows(decision.key) if row["rater"] == decision.rater]
        return None if any(one.fact("row") for one in others) else self.rows(decision.key)

    def _rewrite(self) -> None:
        noted = self.ledger.noted(MANIFEST) or {}
        if (found := self._checksum()) and found != noted.get("checksum"):
            kept = shutil.copyfile(self.path, self.path.with_suffix(f".edited-{found[1]:08x}.csv"))
            log.warning("Warning: %s is written from the decisions. Edits to it are kept in %s.", self.path, kept.name)
        write_table(self.path, self.columns, (row for key in self.drawn() for row in self.rows(key)))
        self.ledger.note(MANIFEST, {"last": self.ledger.last, "checksum": self._checksum()})

    def _checksum(self) -> list[int] | None:
        return checksum(self.path.read_bytes()) if self.path.is_file() else None
