"""Splits that keep each patient's photos, and each copy of a photo, on one side."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cupdisc.datasets.records import Record
from cupdisc.errors import InputError
from cupdisc.images.photo import fingerprint

SHARE_SET_ASIDE = 0.2
MOST_SET_ASIDE = 200


def related(records: Sequence[Record], open_test: bool = False) -> list[list[int]]:
    """Indices of records that share a patient, a file or a file's bytes."""
    groups = {index: [index] for index in range(len(records))}
    first_with: dict[object, int] = {}
    for index, record in enumerate(records):
        patient = record.patient and (record.dataset, record.patient.casefold())
        content = (open_test or record.split != "test") and record.photo.is_file() and fingerprint(record.photo)
        for key in filter(None, (record.photo, patient, content)):
            ours, theirs = groups[index], groups[first_with.setdefault(key, index)]
            if ours is not theirs:
                theirs.extend(ours)
                groups.update(dict.fromkeys(ours, theirs))
    return list({id(group): group for group in groups.values()}.values())


def leaks(records: Sequence[Record], open_test: bool) -> list[str]:
    found = []
    for group in related(records, open_test):
        sides = {records[index].split: records[index] for index in group if records[index].split}
        if len(sides) > 1:
            places = " and ".join(f"{record.origin or record.photo} ({split})" for split, record in sides.items())
            found.append(f"{places}: the same photo or patient is in two splits. Put them in one.")
    return found


def complete_split(records: Sequence[Record], seed: int) -> list[Record]:
    """Give every record a split, and every data set some validation photos taken from its training ones."""
    records = _set_aside(records, "val", seed)
    if not {"train", "val"} <= {record.split for record in records if record.sources}:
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
        if splits[number] == "train" and any(records[index].sources for index in group):
            training[records[group[0]].dataset].append(number)
    for dataset in sorted(training.keys() - {record.dataset for record in records if record.split == split}):
        candidates = random.Random(seed).sample(training[dataset], len(training[dataset]))
        wanted = min(SHARE_SET_ASIDE * sum(len(groups[number]) for number in candidates), MOST_SET_ASIDE)
        for number in candidates[:-1]:
            if wanted > 0:
                splits[number], wanted = split, wanted - len(groups[number])
    split_of = {index: side for group, side in zip(groups, splits, strict=True) for index in group}
    return [replace(record, split=split_of[index]) for index, record in enumerate(records)]
