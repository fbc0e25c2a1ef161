"""Opening every photo and outline of a data set once, and listing all that is wrong."""

from collections.abc import Callable, Iterator, Sequence

from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.consistency import blanks, left_out, name_clashes, untouched
from cupdisc.datasets.records import Findings, Record
from cupdisc.parallel import in_parallel
from cupdisc.progress import progress_bar

LEAST_TELLING_PIXELS = 400  # Two people may well draw the same few pixels, or none.


def survey[Seen](
    records: Sequence[Record],
    findings: Findings,
    visit: Callable[[Case], Seen],
    least_side: int | None = None,
    overruled: bool = False,
) -> list[Seen]:
    """Check every record, and `visit` each sound one. JPEGs may be decoded down to `least_side` pixels.

    Photos that their adjudicator calls ungradable are left out, unless `overruled` outlines are wanted too.
    """
    findings.errors += name_clashes(records)
    findings.notes += left_out(records)
    findings.warnings += [*untouched(records), *blanks(records)]

    def examine(record: Record) -> tuple[Findings, list[tuple[str, str]], list[Seen]]:
        own = Findings()
        case = open_record(record, own, least_side)
        if case is None:
            return own, [], []
        own.warnings += case.task.labelling().oddities(case)
        return own, list(_telling_digests(case)), [visit(case)]

    graded, results = [record for record in records if (record.sources if overruled else record.raters)], []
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
    if 2 * len(results) < len(graded) and findings.errors:
        findings.notes.append(f"Most photos or their outlines could not be read. {graded[0].task.labelling().advice}")
    if not results and not findings.errors:
        findings.errors.append("No photo has an outline. Check the data set and the split.")
    return results


def _telling_digests(case: Case) -> Iterator[tuple[str, str]]:
    for rater, grading in case.gradings.items():
        if rater not in case.record.untouched and LEAST_TELLING_PIXELS <= grading.masks.sum() < grading.masks.size:
            yield str(case.record.sources[rater]), grading.digest
