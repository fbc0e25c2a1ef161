"""Cards of earlier formats, brought up to date in memory. The file is left as it is."""

import hashlib
import json
from typing import Any

type Fields = dict[str, Any]
FORMAT_1_ERROR_SCALE = 0.7  # Its networks learned softer edges.


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _from_1(old: Fields) -> Fields:
    """Format 1 knew only the fundus. Run folders name a model by its identity, so that stays as it was."""
    card = dict(old)
    del card["crop_size"]
    framing = {"crop_diameters": card.pop("crop_diameters"), "view_size": card.pop("view_size"), "extra_passes": 0}
    return card | {
        "task": {"name": "fundus", "structures": ["disc", "cup"], "nested": True, "window": None},
        "framing": framing,
        "error_scale": FORMAT_1_ERROR_SCALE,
        "rater_noise": {dataset: [noise] for dataset, noise in old["rater_noise"].items()},
        "identity": digest([old["checksums"], old["rater_noise"]]),
    }


RENAMED_IN_2 = {"usual_look": "usual_appearance", "look_whitening": "whitening"}


def up_to_date(card: Fields) -> Fields:
    if card["format_version"] == 1:
        card = {RENAMED_IN_2.get(name, name): value for name, value in _from_1(card).items()}
    return card
