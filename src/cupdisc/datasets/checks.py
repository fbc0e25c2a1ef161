"""Opening every photo and outline of a data set once, and listing all that is wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import TypeVar

import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.fusion import Drawings, Fused, Fusion, majority, needs_picture
from cupdisc.geometry import STRUCTURES, Crop, Window, enclosing
from cupdisc.images.photo import Photo, as_photo
from cupdisc.metrics import dice
from cupdisc.panels import dataset_of, own_name
from cupdisc.parallel import in_parallel
from cupdisc.progress import progress_bar

Seen = TypeVar("Seen")

SURROUNDING_DIAMETERS = 1.8
NOTABLE_SPILL = 0.03
LEAST_DICE_WITH_OTHERS = (70, 25)  # Disc and cup. Careful raters differ far less.


@dataclass(frozen=True, eq=False)
class Case:
    """A record, opened."""

    record: Record
    photo: Photo
    gradings: dict[str, Grading]  # By rater; never empty.

    @property
    def shape(self) -> tuple[int, int]:
        return self.photo.height, self.photo.width

    @property
    def window(self) -> Window:
        return enclosing(grading.window for grading in self.gradings.values())

    @property
    def square(self) -> Crop:
        """Around the disc, by the raters' median."""
        return Crop(*np.median([astuple(grading.square) for grading in self.gradings.values()], 0).tolist())

    @property
    def surroundings(self) -> Window:
        """The outlines' window with room around it, for fusions that look at the photo."""
        return enclosing([self.window, self.square.widened(SURROUNDING_DIAMETERS).window(*self.shape)])

    def drawings(self, window: Window, with_picture: bool = False) -> Drawings:
        masks = np.stack([grading.on(window) for grading in self.gradings.values()])
        graded = np.array([(True, grading.cup_graded) for grading in self.gradings.values()])
        picture = self.photo.within(window) if with_picture else None
        return Drawings(masks, graded, picture, tuple(self.gradings), self.record.diagnosis)

    def fused(self, fusion: Fusion) -> tuple[Grading, Fused]:
        """The merged outline, and the soft label over `surroundings`."""
        window = self.surroundings
        drawings = self.drawings(window, with_picture=needs_picture(fusion))
        fused = fusion(drawings)
        disc, cup = fused.mask
        return Grading.of(
            (disc, window), (cup, window) if drawings.graded[:, 1].any() else None, self.record.photo
        ), fused


def open_record(record: Record, findings: Findings, least_side: int | None = None) -> Case | None:
    """None if it has a fault, which goes into `findings`, or nothing drawn."""
    errors, gradings = [], {}
    try:
        photo = as_photo(record.photo, least_side)
    except InputError as error:
        errors.append(str(error))
    else:
        for rater, source in record.sources.items():
            try:
                gradings[rater] = source.read((photo.height, photo.width))
            except InputError as error:
                errors.append(str(error))
    findings.errors += [f"{record.origin}: {error}" if record.origin else error for error in errors]
    drawn = {rater: grading for rater, grading in gradings.items() if grading}
    findings.notes += [
        f"{record.sources[rater]}: nothing is drawn, so it counts as not graded."
        for rater in gradings.keys() - drawn.keys()
    ]
    return Case(record, photo, drawn) if drawn and not errors else None


def survey(
    records: Sequence[Record], findings: Findings, visit: Callable[[Case], Seen], least_side: int | None = None
) -> list[Seen]:
    """Check every record, and `visit` each sound one. JPEGs may be decoded down to `least_side` pixels."""
    findings.errors += _name_clashes(records)
    findings.notes += _left_out(records)

    def examine(record: Record) -> tuple[Findings, list[tuple[str, str]], list[Seen]]:
        own = Findings()
        case = open_record(record, own, least_side)
        if case is None:
            return own, [], []
        own.warnings += _doubts(case)
        return (
            own,
            [(str(record.sources[rater]), grading.digest) for rater, grading in case.gradings.items()],
            [visit(case)],
        )

    graded, results = [record for record in records if record.sources], []
    first_with: dict[str, str] = {}
    with progress_bar("Reading", len(graded)) as show:
        for done, (own, digests, seen) in enumerate(in_parallel(examine, graded), 1):
            findings.errors += own.errors
            findings.warnings += own.warnings
            findings.notes += own.notes
            for source, digest in digests:
                if digest in first_with:
                    findings.warnings.append(
                        f"{source}: is a copy of {first_with[digest]}. Check that it is this rater's own work."
                    )
                first_with.setdefault(digest, source)
            results += seen
            show(done, "")
    if not results and not findings.errors:
        findings.errors.append("No photo has an outline. Check the data set and the split.")
    return results


def _doubts(case: Case) -> Iterator[str]:
    drawings = case.drawings(case.window)
    for index, (rater, grading) in enumerate(case.gradings.items()):
        source = case.record.sources[rater]
        if grading.spill > NOTABLE_SPILL:
            yield f"{source}: {grading.spill:.0%} of the cup lies outside its disc, and is cut off. Draw it inside."
        if len(case.gradings) > 1:
            others = majority(drawings.without(index)).mask
            for structure, least in enumerate(LEAST_DICE_WITH_OTHERS):
                comparable = drawings.graded[index, structure] and drawings.graded[:, structure].sum() > 1
                if comparable and (score := dice(drawings.masks[index, structure], others[structure])) < least:
                    yield (
                        f"{source}: the {STRUCTURES[structure]} is far from the other raters' (Dice {score:.0f}). "
                        f"Check that it belongs to {case.record.photo.name}."
                    )
                    break


def _name_clashes(records: Sequence[Record]) -> Iterator[str]:
    spellings: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for record in records:
        for rater in (*record.sources, *record.ungradable):
            plain = "".join(own_name(rater).casefold().split())
            spellings[dataset_of(rater), plain].setdefault(own_name(rater), record.origin or str(record.photo))
    for names in spellings.values():
        if len(names) > 1:
            places = " and ".join(f"{name!r} ({where})" for name, where in names.items())
            yield f"The raters {places} differ only in case or spacing. Spell one person one way, and two people apart."


def _left_out(records: Sequence[Record]) -> Iterator[str]:
    kinds = Counter(
        "called ungradable by all who looked" if record.ungradable else "graded by nobody"
        for record in records
        if not record.sources
    )
    return (f"Left out {count} photos that were {kind}." for kind, count in kinds.items())
