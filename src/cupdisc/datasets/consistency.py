"""What is odd about outlines and raters that could each be read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cupdisc.datasets.cases import Case
from cupdisc.datasets.records import Record
from cupdisc.fusion import majority
from cupdisc.geometry import STRUCTURES
from cupdisc.metrics import dice
from cupdisc.panels import dataset_of, own_name

NOTABLE_SPILL = 0.03
LEAST_DICE_WITH_OTHERS = (70, 25)  # Disc and cup. Careful raters differ far less.


def odd_outlines(case: Case) -> Iterator[str]:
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


def name_clashes(records: Sequence[Record]) -> Iterator[str]:
    spellings: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for record in records:
        for rater in (*record.sources, *record.ungradable):
            plain = "".join(own_name(rater).casefold().split())
            spellings[dataset_of(rater), plain].setdefault(own_name(rater), record.origin or str(record.photo))
    for names in spellings.values():
        if len(names) > 1:
            places = " and ".join(f"{name!r} ({where})" for name, where in names.items())
            yield f"The raters {places} differ only in case or spacing. Spell one person one way, and two people apart."


def left_out(records: Sequence[Record]) -> Iterator[str]:
    kinds = Counter(
        "called ungradable by all who looked" if record.ungradable else "graded by nobody"
        for record in records
        if not record.sources
    )
    return (f"Left out {count} photos that were {kind}." for kind, count in kinds.items())
