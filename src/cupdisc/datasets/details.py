"""Adding patients, eyes, visits, diagnoses and splits from a table of photos."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cupdisc.datasets.manifest import add_details, with_details_read
from cupdisc.datasets.matching import PhotoFinder
from cupdisc.datasets.records import Dataset
from cupdisc.errors import InputError
from cupdisc.people import look_alikes
from cupdisc.tables import read_table


def with_details(dataset: Dataset, table: Path) -> Dataset:
    finder, findings = PhotoFinder.of(dataset), dataset.findings
    details: dict[Path, dict[str, str]] = defaultdict(dict)
    for row in with_details_read(read_table(table, ["photo"]), (), findings):
        try:
            photo = finder.find(row["photo"])[0]
        except InputError as error:
            findings.warnings.append(f"{row}: {error}")
            continue
        try:
            add_details(details[photo], row)
        except InputError as error:
            findings.errors.append(f"{row}: {error}")
    if unlisted := [record.photo.name for record in dataset.records if record.sources and record.photo not in details]:
        findings.warnings.append(f"{table}: does not list {len(unlisted)} graded photos, such as {unlisted[0]}.")
    findings.warnings += look_alikes(about.get("patient", "") for about in details.values())
    return replace(dataset, records=[replace(record, **details[record.photo]) for record in dataset.records])  # type: ignore[arg-type]
