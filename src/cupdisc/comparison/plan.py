"""What every run of a comparison shares."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cupdisc.datasets.records import Dataset, Record
from cupdisc.errors import InputError
from cupdisc.files import write_json
from cupdisc.images.fingerprint import Seen, fingerprint
from cupdisc.modelfile import Card, read_card
from cupdisc.training.data.ungraded import read_ungraded
from cupdisc.training.recipe import Ungraded, UngradedPhoto
from cupdisc.wording import counted, series

PLAN = "comparison.json"


@dataclass(frozen=True)
class Plan:
    dataset: Dataset  # Each record with its split.
    split: str  # The one that is scored.
    epochs: int | None
    preset: str
    careless: Sequence[str]
    adapt_to: Sequence[Path]
    locator: Path | None

    def _in(self, *splits: str) -> list[Record]:
        return [record for record in self.dataset.records if record.split in splits]

    @property
    def scored(self) -> list[Record]:
        return [record for record in self._in(self.split) if record.sources]

    @property
    def _spare(self) -> str:
        """The split whose photos stand in for unlabelled ones."""
        return "train" if self.split == "val" else "val"

    @cached_property
    def unlabelled(self) -> Ungraded:
        """For the methods that adapt. It never holds a scored photo."""
        if not self.adapt_to:
            photos = [UngradedPhoto(record.photo, record.dataset) for record in self._in(self._spare)]
            return Ungraded(photos, [photos[0].path.parent])
        found = read_ungraded(self.adapt_to, (record.photo for record in self._in(self.split, "test")))
        if not found.photos:
            raise InputError(f"{self.adapt_to[0]}: has no photo but those that are held out. Give --adapt-to others.")
        return found

    def agree(self, out: Path) -> None:
        """Runs in one folder must share all this, or their rows could not be compared."""
        used = self._in("train", "val")
        plan = {
            "data": _digest([(fingerprint(record.photo), record.split, sorted(record.sources)) for record in used]),
            "epochs": self.epochs,
            "preset": self.preset,
            "structures": json.loads(json.dumps(self.dataset.task.for_card())),
            "careless raters": sorted(self.careless),
            "locator": self.locator and read_card(self.locator).identity,
            "unlabelled photos": _digest([fingerprint(photo.path) for photo in self.unlabelled.photos]),
        }
        earlier = json.loads((out / PLAN).read_bytes()) if any(out.glob("models/*/*.cupdisc")) else plan
        if changed := [name for name in plan if earlier.get(name) != plan[name]]:
            raise InputError(f"{out}: holds a comparison with other {series(changed)}. Choose another --out.")
        write_json(out / PLAN, plan)

    def description(self, cards: Sequence[Card]) -> list[str]:
        trained, scored = (
            counted(len(self._in("train")), "photo"),
            counted(len(self.scored), f"whole {self.split} photo"),
        )
        lines = [f"Trained on {trained} for {cards[0].settings['steps']:,} steps each, and scored on {scored}."]
        if self.careless:
            lines.append(
                f"Synthetic carelessness was added to the training outlines of {series(self.careless)}. "
                "The scored outlines are as drawn."
            )
        if adapting := dict.fromkeys(card.method for card in cards if card.settings.get("ungraded_photos")):
            photos = counted(len(self.unlabelled.photos), "other photo" if self.adapt_to else f"{self._spare} photo")
            lines.append(f"{series(adapting)} also saw {photos} without outlines.")
        return lines

    @property
    def warnings(self) -> list[str]:
        seen = Seen(read_card(self.locator).trained_on if self.locator else ())
        count = sum(seen.has_photo(record.photo) for record in self.scored) if self.locator else 0
        return [f"The locator trained on {count} of the scored photos, which helps every method alike."] * bool(count)


def _digest(items: list) -> str:
    return hashlib.sha256(repr(sorted(items)).encode()).hexdigest()
