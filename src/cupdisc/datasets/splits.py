"""Splits that keep each patient's photos, and each copy of a photo, on one side."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cupdisc.datasets.records import Record
from cupdisc.errors import InputError
from cupdisc.images.fingerprint import Seen, fingerprint
from cupdisc.parallel import in_parallel
from cupdisc.people import loosely

SHARE_SET_ASIDE = 0.2
MOST_SET_ASIDE = 200


def related(records: Sequence[Record]) -> list[list[int]]:
    """Indices of records that may share a patient, in any data set, or that share a photo, however it was saved."""
    groups = {index: [index] for index in range(len(records))}
    first_with: dict[object, int] = {}
    prints = dict(in_parallel(lambda photo: (photo, fingerprint(photo)), {record.photo for record in records}))
    seen = Seen(set(prints.values()))
    for index, record in enumerate(records):
        patient = record.patient and ("patient", loosely(record.patient))
        for key in filter(None, (record.photo, patient, *seen.matches(prints[record.photo]))):
            smaller, larger = sorted((groups[index], groups[first_with.setdefault(key, index)]), key=len)
            if smaller is not larger:
                larger.extend(smaller)
                groups.update(dict.fromkeys(smaller, larger))
    return [sorted(group) for group in {id(group): group for group in groups.values()}.values()]


def leaks(records: Sequence[Record]) -> list[str]:
    """An error for each photo or patient in two splits. It opens no mask, and passes over a photo it cannot read."""
    if len({record.split for record in records} - {""}) < 2:
        return []
    groups = ([records[index] for index in group] for group in related(records))
    return [_leak(sides) for group in groups if len(sides := {one.split: one for one in group if one.split}) > 1]


def _leak(sides: dict[str, Record]) -> str:
    places = " and ".join(f"{record.origin or record.photo} ({split})" for split, record in sides.items())
    patients = dict.fromkeys(record.patient for record in sides.values())
    if "" in patients or len(set(map(loosely, patients))) > 1:
        return f"{places}: the same photo, or a copy of it, puts one patient in two splits. Put them in one."
    who = " and ".join(map(repr, patients))
    if len(patients) == len({record.dataset for record in sides.values()}) == 1:
        return f"{places}: the patient {who} is in two splits. Put them in one."
    return (
        f"{places}: {who} may be one patient, in two splits. "
        "Put them in one; or, if they are two people, tell their ids apart with a prefix such as the clinic's name."
    )


def complete_split(records: Sequence[Record], seed: int) -> list[Record]:
    """Give every record a split, and every data set some validation photos taken from its training ones."""
    records = _set_aside(records, "val", seed)
    if not {"train", "val"} <= {record.split for record in records if record.raters}:
        raise InputError(
            "Training needs graded photos of at least two patients: one to train on, and one to validate on."
        )
    return records


def with_test_split(records: Sequence[Record]) -> list[Record]:
    return _set_aside(records, "test", seed=0)


def _set_aside(records: Sequence[Record], split: str, seed: int) -> list[Record]:
    """Records without a split take their patient's, or train. Data sets that lack `split` give it some of those."""
    groups = related(records)
    splits = [next(filter(None, (records[index].split for index in group)), "train") for group in groups]
    training: dict[str, list[int]] = defaultdict(list)
    for number, group in enumerate(groups):
        if splits[number] == "train" and any(records[index].raters for index in group):
            training[records[group[0]].dataset].append(number)
    for dataset in sorted(training.keys() - {record.dataset for record in records if record.split == split}):
        candidates = random.Random(seed).sample(training[dataset], len(training[dataset]))
        wanted = min(SHARE_SET_ASIDE * sum(len(groups[number]) for number in candidates), MOST_SET_ASIDE)
        for number in candidates[:-1]:
            if wanted > 0:
                splits[number], wanted = split, wanted - len(groups[number])
    split_of = {index: side for group, side in zip(groups, splits, strict=True) for index in group}
    return [replace(record, split=split_of[index]) for index, record in enumerate(records)]
