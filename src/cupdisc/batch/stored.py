"""What a finished photo's record and mask can say without the photo or the model."""

from pathlib import Path
from typing import Any

from cupdisc.batch.journal import Record
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.sources import LabelImage
from cupdisc.measure.measurements import measure
from cupdisc.measure.setting import Header, Rim, in_setting, spacing_of, with_faults


def stored_mask(out: Path, record: Record) -> Grading | None:
    return LabelImage(out / record.mask).read(None) if record.mask and (out / record.mask).is_file() else None


def restated(out: Path, record: Record, eye: str, mm_per_pixel: float | None) -> dict[str, Any] | None:
    """The reading that the photo would give with this eye and scale. None if too little of it was kept."""
    reading, basis = record.reading, record.basis
    if not (reading and basis):  # It was refused.
        return reading and reading | {"eye": eye}
    rim = basis["rim"] or ((mask := stored_mask(out, record)) and measure(*mask.levels).rim)
    if not rim:
        return None
    stated = in_setting(reading, Rim(*rim), Header(*basis["header"]), eye, spacing_of(mm_per_pixel))
    return with_faults(reading | stated.measures | {"eye": stated.eye}, stated.faults)
