"""From the paths that a user gives to records."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cupdisc.datasets.additions import Additions
from cupdisc.datasets.labelling import Layout
from cupdisc.datasets.layouts import predicted, rater_folders
from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.manifest import read_manifests
from cupdisc.datasets.records import Choices, Dataset, Findings, Record
from cupdisc.datasets.saved_split import SavedSplit, is_saved_split
from cupdisc.datasets.sources import with_conventions
from cupdisc.datasets.writing import TASK_FILE
from cupdisc.errors import InputError, raise_all
from cupdisc.files import Paths, absolute, as_paths, as_spelt_on_disk
from cupdisc.people import look_alikes
from cupdisc.tables import TABLE_SUFFIXES, read_table
from cupdisc.task import Task

MANIFEST_NAMES = ("manifest.csv", "manifest.tsv", "manifest.xlsx")


def read_datasets(paths: Paths, choices: Choices | None = None, *, task: Task) -> Dataset:
    """Manifests, folders that hold one, and folders in a known layout. No photo is opened yet."""
    choices, findings = choices or Choices(), Findings()
    given = list(dict.fromkeys(map(_manifest_or_folder, as_paths(paths))))
    for path in given:
        for other in {tuple(stored["structures"]) for stored in stored_tasks(path)} - {task.structures}:
            raise InputError(
                f"{path}: was written for {', '.join(other)}, not {', '.join(task.structures)}. "
                "Give those as --structures, or a --model that was trained on them."
            )
    splits = {path: SavedSplit(path, findings) for path in given if is_saved_split(path)}
    others = [path for path in given if path not in splits]
    inputs = [*given, *(source for split in splits.values() for source in split.sources)]
    for review in filter(None, map(Additions.at, list(inputs))):
        choices, inputs = review.filling(choices), [*inputs, *filter(None, [review.source])]
    records = _read(others, choices, findings, task)
    for split in splits.values():
        records += split.applied_to(_read(list(map(_manifest_or_folder, split.sources)), choices, findings, task))
    if not records:
        raise_all(findings.errors or ["No data set was given. Give a manifest, or a folder."])
    findings.warnings += look_alikes(record.patient for record in records)
    findings.notes += _shared_patients(records)
    return Dataset(with_conventions(records, choices, findings, task), findings, inputs, paths)


def _read(found: list[Path], choices: Choices, findings: Findings, task: Task) -> list[Record]:
    reviews = {path: review for path in found if (review := Additions.at(path))}
    sources = (reviews[path].source if path in reviews else path for path in found)
    found = list({absolute(path): path for path in sources if path}.values())
    named: dict[str, Path] = {}
    for path in found:
        folder = absolute(path if path.is_dir() else path.parent)
        if named.setdefault(folder.name, folder) != folder:
            raise InputError(
                f"{named[folder.name]} and {folder} share a name, so their raters could not be told apart. Rename one."
            )
    records = read_manifests([path for path in found if not path.is_dir()], choices, findings, task)
    for folder in filter(Path.is_dir, found):
        records += _read_layout(Tree(folder, choices, findings, task))
    for review in reviews.values():
        records = review.added_to(records, findings, task)
    return records


def _shared_patients(records: list[Record]) -> list[str]:
    datasets: dict[str, dict[str, None]] = defaultdict(dict)
    for record in records:
        datasets[record.patient][record.dataset] = None
    shared = [patient for patient, names in datasets.items() if patient and len(names) > 1]
    return [
        f"Data sets share patient ids ({len(shared)}), such as {patient!r} in {' and '.join(datasets[patient])}. "
        "Each may be one person, so it stays on one side of a split."
        for patient in shared[:1]
    ]


def stored_tasks(paths: Paths) -> Iterator[dict[str, Any]]:
    """As `Task.for_card`, of those data sets and runs that cupdisc wrote."""
    for path in as_paths(paths):
        if is_saved_split(path):
            yield from stored_tasks(SavedSplit(path, Findings()).sources)
        elif path.is_dir() or path.name in MANIFEST_NAMES:
            for name in (TASK_FILE, "run.json"):
                with suppress(OSError, ValueError, LookupError, TypeError):  # Other programs use these names too.
                    task = json.loads(((path if path.is_dir() else path.parent) / name).read_bytes())["task"]
                    yield {key: task[key] for key in ("name", "structures", "nested", "window")}


def is_dataset(path: Path, task: Task) -> bool:
    """As against loose mask files, or a table of them."""
    if path.is_dir():
        tree = Tree(path, Choices(), Findings(), task)
        return _manifest_or_folder(path) != path or any(read(tree) for read in _layouts(task).values())
    return path.suffix.lower() in TABLE_SUFFIXES and any(row["photo"] for row in read_table(path, [])[:1])


def _manifest_or_folder(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    if path.is_dir():
        return next(filter(Path.is_file, (as_spelt_on_disk(path / name) for name in MANIFEST_NAMES)), path)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            f"{path}: is not a CSV, TSV or xlsx manifest. For an annotation tool's export, "
            f"first run `cupdisc convert --rater NAME={path} --photos FOLDER --out DIR`."
        )
    return path


def _layouts(task: Task) -> dict[str, Layout]:
    return {
        "a run of cupdisc predict": predicted.read,
        **task.labelling().layouts,
        "a folder a rater": rater_folders.read,
    }


def _read_layout(tree: Tree) -> list[Record]:
    for name, read in _layouts(tree.task).items():
        if records := read(tree):
            tree.findings.notes.append(f"Read {tree.folder} as {name}.")
            return records
    raise InputError(
        f"{tree.folder}: holds no manifest.csv, and is in no known layout. Add a table with the columns photo, rater "
        "and mask; or put the photos in `photos`, and each rater's masks in a folder beside it. "
        + tree.task.labelling().advice
    )
