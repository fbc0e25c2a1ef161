"""What a run's photos say together: its participants, their asymmetry and their change."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from cupdisc.batch.tabulation import Cohort, Row
from cupdisc.tasks.fundus.change import REFERENCE_REPEAT_SD, SIDES, changes
from cupdisc.tasks.fundus.participants import EYES, Visit, mean_of, participants, visits_of
from cupdisc.wording import counted

PARTICIPANTS, CHANGE = "participants.csv", "change.csv"
ASYMMETRY = 0.2  # The usual limit for the difference in vcdr between fellow eyes.

type Steps = Counter[tuple[bool, str]]  # Changes, by whether they are beyond chance, and by where chance came from.


def cohort_of(rows: Callable[[], Iterable[Row]], own_columns: Sequence[str] = ()) -> Cohort:
    """From the rows of `measurements.csv`. There are no tables without patients."""
    methods, visits = list(_of_photos(rows())), visits_of(rows(), own_columns)
    if not visits:
        return Cohort({}, methods=methods)
    tables = {PARTICIPANTS: participants(visits, own_columns), CHANGE: changes(visits, own_columns)}
    steps = Counter((bool(step["beyond_chance"]), step["chance_source"]) for step in changes(visits, own_columns)[1])
    return Cohort(tables, list(_findings(visits, steps)), [*methods, *_of_people(visits, steps)])


def _findings(visits: Sequence[Visit], steps: Steps) -> Iterator[str]:
    patients = len({visit.patient for visit in visits})
    yield f"{PARTICIPANTS} has {counted(patients, 'participant')}, at {counted(len(visits), 'visit')} in all."
    eyes = ([mean_of(visit.used(eye), "vcdr") for eye in SIDES] for visit in visits)
    if differences := [abs(right - left) for right, left in eyes if right is not None and left is not None]:
        yield (
            f"Asymmetry: vcdr differs by {ASYMMETRY} or more in {sum(gap >= ASYMMETRY for gap in differences):,} of "
            f"{counted(len(differences), 'pair')} of eyes (vcdr_difference in {PARTICIPANTS})."
        )
    if steps:
        beyond = sum(count for (is_beyond, _), count in steps.items() if is_beyond)
        yield f"{CHANGE} has {counted(steps.total(), 'change')} between visits, {beyond:,} of them beyond chance."
    else:
        yield f"{CHANGE} is empty, as no eye was measured at two visits."


def _of_photos(rows: Iterable[Row]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        if row["status"] in ("ok", "review"):
            counts.update([row.get("eye_source") or "unknown"])
            counts.update(unit for unit in ("mm", "df") if row.get(f"disc_height_{unit}"))
    if counts["picture"]:
        yield f"The model judged which eye was shown in {counted(counts['picture'], 'photo')}."
    if counts["unknown"]:
        yield f"The side was unknown in {counted(counts['unknown'], 'measured photo')}."
    if counts["df"]:
        yield f"The fovea was found in {counted(counts['df'], 'photo')}, giving sizes in disc-to-fovea distances."
    if counts["mm"]:
        yield (
            f"A scale gave sizes in millimetres for {counted(counts['mm'], 'photo')}, with no correction for the "
            "eye's magnification."
        )


def _of_people(visits: Sequence[Visit], steps: Steps) -> Iterator[str]:
    everyone = {visit.patient for visit in visits}
    measured = {visit.patient for visit in visits if any(map(visit.used, EYES))}
    yield (
        f"Of {counted(len(everyone), 'participant')}, {len(measured):,} had a measured photo. An eye's value at a "
        "visit is the mean over its unflagged photos or, if it had none, over its flagged ones."
    )
    if steps:
        spread = (
            "repeat photos of one eye at one visit in this study"
            if min(steps)[1] == "this run"
            else f"a standard deviation of {REFERENCE_REPEAT_SD['vcdr']}, that of cupdisc's bundled model on GRAPE"
        )
        yield f"A change between visits is beyond chance if it is outside the 95% limits given by {spread}."
