"""What is odd about a data set's raters and photos, before any is opened."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import MaskFiles
from cupdisc.panels import dataset_of, own_name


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
    def kind(record: Record) -> str:
        who = "their adjudicator" if record.adjudicator else "all who looked"
        return f"called ungradable by {who}" if record.ungradable else "graded by nobody"

    kinds = Counter(kind(record) for record in records if not record.raters)
    return (f"Left out {count} photos that were {kind}." for kind, count in kinds.items())


def untouched(records: Sequence[Record]) -> Iterator[str]:
    graded = Counter(rater for record in records for rater in record.sources)
    for rater, count in Counter(rater for record in records for rater in record.untouched).items():
        yield (
            f"{own_name(rater)}: {count} of {graded[rater]} outlines were returned untouched, so they are the model's "
            "and not the grader's own. They flatter both in any comparison."
        )


def blanks(records: Sequence[Record]) -> Iterator[str]:
    """Where a structure is left without a file, and nothing says why."""
    counts = Counter(
        name
        for record in records
        for source in record.sources.values()
        if isinstance(source, MaskFiles) and not record.task.required
        for name, part in zip(record.task.structures, source.parts, strict=True)
        if part is None
    )
    for name, count in counts.items():
        yield (
            f"{count} gradings have no mask for {name}, which counts as not graded. "
            "Where there is none to draw, give an empty mask, or write `none` in the manifest."
        )
