"""How far a model can be trusted: steadiness, refusals, flags and panels, on validation photos.

python benchmarks/trust.py DATA [MODEL]
"""

import io
import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import cupdisc
from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings
from cupdisc.evaluation.job import score_result
from cupdisc.evaluation.scoring import Truth
from cupdisc.parallel import in_parallel

SETS = ("riga", "refuge-canon", "refuge-crops", "drishti")
SPOILT_EVERY = 3


def resaved(pixels, quality=75):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "jpeg", quality=quality)
    return np.asarray(Image.open(buffer))


def scaled(pixels, gain, offset=0):
    return cv2.transform(pixels, np.column_stack([np.eye(3) * gain, np.full(3, offset)]))


SAME_EYE = {
    "mirrored": lambda pixels: pixels[:, ::-1],
    "halved": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "padded": lambda pixels: np.pad(pixels, ((100, 300), (350, 50), (0, 0))),
    "re-saved": resaved,
    "recoloured": lambda pixels: scaled(
        cv2.LUT(pixels, np.uint8(255 * np.linspace(0, 1, 256) ** 1.2)), [0.75, 0.95, 1.05]
    ),
    "red-free": lambda pixels: pixels[..., 1],
}
SPOILT = {
    "slightly blurred": lambda pixels, disc: cv2.GaussianBlur(pixels, (0, 0), 0.015 * disc.side),
    "blurred": lambda pixels, disc: cv2.GaussianBlur(pixels, (0, 0), 0.04 * disc.side),
    "dark": lambda pixels, disc: resaved(scaled(pixels, 0.09)),
    "overexposed": lambda pixels, disc: scaled(pixels, 255 / np.percentile(disc.cut(pixels, 32)[..., 1], 25)),
    "hazy": lambda pixels, disc: resaved(scaled(pixels, 0.12, 200)),
}

MISLEADING = {  # Each must read as the plain photo does, or not be ok.
    "two eyes": lambda pixels, disc: np.hstack([pixels, pixels[:, ::-1]]),
    "a caption": lambda pixels, disc: captioned(pixels, disc),
    "swapped channels": lambda pixels, disc: pixels[..., ::-1],
    "the red channel": lambda pixels, disc: pixels[..., 0],
    "on its side": lambda pixels, disc: np.rot90(pixels),
    "JPEG quality 5": lambda pixels, disc: resaved(pixels, 5),
}
SAME_READING = 0.03


def captioned(pixels, disc):
    corner, scale = (round(disc.x - disc.side), round(disc.y)), disc.side / 150
    return cv2.putText(
        pixels.copy(), "OD 2024-03-25", corner, 0, scale, (255,) * 3, max(round(2 * scale), 1), cv2.LINE_AA
    )


def beside(plain, result):
    moved = abs(result.measurements.vcdr - plain.measurements.vcdr) if result.quality and plain.quality else np.nan
    return {"status": result.status, "moved": moved, "ok but moved": result.status == "ok" and moved > SAME_READING}


def scored(result, case):
    scores = score_result(Truth(case), result, each_recurrence=False).recurrences[-1]
    return {"status": result.status, "code": result.reason_code, "quality": result.quality} | scores


def trial(models, index, record):
    case, model = open_record(record, Findings()), models[record.dataset]
    pixels, disc = case.photo.pixels, case.square
    plain = model.predict(pixels)
    found = {"good": scored(plain, case) | {"dataset": record.dataset}}
    found |= {name: beside(plain, model.predict(change(pixels))) for name, change in SAME_EYE.items()}
    found["by its path"] = beside(plain, model.predict(record.photo))
    if index % SPOILT_EVERY == 0:
        found |= {name: scored(model.predict(spoil(pixels, disc)), case) for name, spoil in SPOILT.items()}
        found |= {name: beside(plain, model.predict(spoil(pixels, disc))) for name, spoil in MISLEADING.items()}
        towards = 1 if disc.x < case.shape[1] / 2 else -1  # Keep the larger side of the photo.
        for name, start in (("disc cut", -0.3), ("disc out of frame", 0.75)):
            edge = round(disc.x + towards * start * disc.side)
            kept = pixels[:, edge:] if towards > 0 else pixels[:, : max(edge, 0)]
            if kept.shape[1] > disc.side / 2:
                found[name] = {"status": model.predict(kept).status}
    if record.diagnosis or record.dataset == "refuge-crops":
        diseased = record.diagnosis == "glaucoma" or record.photo.name.startswith("g")
        found["panels"] = {name: other.predict(pixels).measurements.vcdr for name, other in models.items()}
        found["panels"]["group"] = (record.dataset, "glaucoma" if diseased else "normal")
    return found


def line(name, rows):
    statuses = Counter(row["status"] for row in rows)
    columns = ("moved", "ok but moved", "dice_cup", "vcdr_error", "vcdr_width", "vcdr_coverage")
    measured = [row for row in rows if row["status"] != "refused"]
    means = [
        f"{key} {np.nanmean([row[key] for row in measured]):.3f}" for key in columns if measured and key in measured[0]
    ]
    print(f"{name:26}{len(rows):4} photos {statuses['review']:4} review {statuses['refused']:4} refused ", *means)


def main(data, path=None):
    models = {name: cupdisc.load(path, name, threads=1) for name in SETS}
    records = [
        record
        for record in cupdisc.read_datasets([Path(data) / name for name in SETS]).records
        if record.split == "val"
    ]
    trials = defaultdict(list)
    for found in in_parallel(lambda item: trial(models, *item), enumerate(records)):
        for name, row in found.items():
            trials[name].append(row)
    panels, good = trials.pop("panels"), trials["good"]
    for name, rows in trials.items():
        line(name, rows)
    for dataset in SETS:
        line(f"good, {dataset}", [row for row in good if row["dataset"] == dataset])
    line("good, ratio 0.7 or more", [row for row in good if row.get("vcdr_reference", 0) >= 0.7])
    print("Reasons among good photos:", dict(Counter(row["code"] for row in good if row["code"])))
    mixed = [row for name in ("good", *SPOILT) for row in trials[name]]
    for status in ("ok", "review"):
        line(f"good and spoilt, {status}", [row for row in mixed if row["status"] == status])
    for group in sorted({row["group"] for row in panels}):
        rows = [row for row in panels if row["group"] == group]
        print(*group, len(rows), {name: round(float(np.mean([row[name] for row in rows])), 3) for name in SETS})


if __name__ == "__main__":
    main(*sys.argv[1:])
