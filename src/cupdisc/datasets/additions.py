"""A review's folder as a data set: what people drew there, added to the data set or the run that they reviewed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cupdisc.datasets.manifest import read_manifests, relative
from cupdisc.datasets.records import Choices, Findings, Record
from cupdisc.datasets.sources import LabelImage
from cupdisc.errors import InputError
from cupdisc.files import absolute, write_json
from cupdisc.panels import own_name
from cupdisc.tables import read_table
from cupdisc.task import Task

FILE, MANIFEST = "adds-to.json", "manifest.csv"


@dataclass(frozen=True)
class Additions:
    folder: Path
    source: Path | None = None  # The data set that was reviewed. A run has none, as its outlines are nobody's.
    choices: Choices = Choices()  # Those that it was read with.  # noqa: RUF009
    name: str = ""  # Of the run, which its graders take as their data set's.

    @classmethod
    def at(cls, path: Path) -> Additions | None:
        """`path` may be the folder, or its manifest."""
        folder = absolute(path.parent if path.name == MANIFEST else path)
        if not (folder / FILE).is_file():
            return None
        try:
            said = json.loads((folder / FILE).read_bytes())
            source = said["dataset"] and folder / said["dataset"]
            choices = Choices(said["mask_values"], said["missing_cup"])
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{folder / FILE}: is damaged. Delete it, and start `cupdisc review` again.") from error
        if source and not source.exists():
            raise InputError(f"{folder}: adds to {source}, which is gone. Put it back, or mend the path in {FILE}.")
        # Out of a linked folder, `..` leads elsewhere than it reads.
        source = source and (absolute(source) if absolute(source).resolve() == source.resolve() else source.resolve())
        return cls(folder, source, choices, said.get("name", ""))

    def write(self) -> None:
        said = {"dataset": self.source and relative(self.source, self.folder), "name": self.name}
        write_json(
            self.folder / FILE, said | {"mask_values": self.choices.mask_values, "missing_cup": self.choices.missing}
        )

    def filling(self, choices: Choices) -> Choices:
        values, missing = choices.mask_values or self.choices.mask_values, choices.missing or self.choices.missing
        return replace(choices, mask_values=values, missing=missing)

    def added_to(self, records: Sequence[Record], findings: Findings, task: Task) -> list[Record]:
        """`records` are those of the `source`, and of any other data sets."""
        manifest = self.folder / MANIFEST
        drawn = manifest.is_file() and read_table(manifest, ["photo"])
        added = read_manifests([manifest], Choices(), findings, task) if drawn else []
        if not self.source:
            if not added:
                findings.errors.append(
                    f"{self.folder}: nothing has been drawn yet. Correct or grade some photos first."
                )
            bare = (replace(one, dataset=self.name, sources={}, ungradable=(), untouched=()) for one in added)
            return [*records, *map(_merged, bare, added, strict=True)]
        by_photo = {record.photo.resolve(): record for record in added}
        merged = [_merged(one, own) if (own := by_photo.pop(one.photo.resolve(), None)) else one for one in records]
        findings.notes += [f"{photo}: is no longer in {self.source}, so its review is left out." for photo in by_photo]
        return merged


def _merged(record: Record, added: Record) -> Record:
    """A rater's new verdict replaces their old one."""
    name = {rater: f"{record.dataset}/{own_name(rater)}" for rater in (*added.sources, *added.ungradable)}
    kept = {*record.sources, *record.ungradable} - set(name.values())
    ours = {
        name[rater]: replace(source, ours=True) if isinstance(source, LabelImage) else source
        for rater, source in added.sources.items()
    }
    return replace(
        record,
        sources={rater: source for rater, source in record.sources.items() if rater in kept} | ours,
        ungradable=(*filter(kept.__contains__, record.ungradable), *map(name.__getitem__, added.ungradable)),
        adjudicator=name.get(added.adjudicator, record.adjudicator),
        started_from={rater: start for rater, start in record.started_from.items() if rater in kept}
        | {name[rater]: start for rater, start in added.started_from.items()},
        untouched=(*filter(kept.__contains__, record.untouched), *map(name.__getitem__, added.untouched)),
    )
