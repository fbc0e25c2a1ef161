"""`cupdisc.fusion_named` and `cupdisc.fuse`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from cupdisc.api.datasets import read_datasets
from cupdisc.api.load import load
from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Record, raters_of
from cupdisc.datasets.splits import leaks
from cupdisc.datasets.writing import files_read, pending, photo_names, write_masks
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, claim_folder
from cupdisc.fusion import PLAIN_FUSIONS, Fusion, needs_picture
from cupdisc.geometry import STRUCTURES, reframe
from cupdisc.inference.self_fusion import SelfFusion
from cupdisc.modelfile import model_path, read_card
from cupdisc.panels import dataset_of, own_name
from cupdisc.tables import write_table

FUSIONS = (*PLAIN_FUSIONS, "diag", "self")


def fusion_named(
    name: str, records: Sequence[Record] = (), model: str | Path | None = None, raters: Sequence[str] = ()
) -> Fusion:
    """Any fusion, as a function from `Drawings` to `Fused`.

    `diag` first learns from `records` with diagnoses. `self` gives `model`'s consensus in the light of the outlines:
    that of the `raters`' own panel if it knows them, and else that of its default panel with them in it.
    """
    if name in PLAIN_FUSIONS:
        return PLAIN_FUSIONS[name]
    if name not in FUSIONS:
        raise InputError(f"There is no fusion {name!r}. Choose from: {', '.join(FUSIONS)}.")
    if name == "self":
        known = read_card(model_path(model)).raters
        return SelfFusion(load(model, [dataset_of(rater) for rater in raters if rater in known], threads=1))
    require_training()

    from cupdisc.training.diagnosis_first import DiagnosisFirst

    return DiagnosisFirst(records)


def fuse(
    dataset: Paths,
    out: str | Path,
    *,
    method: str = "majority",
    model: str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Merge each photo's outlines. Returns the new manifest, beside which are the soft labels and `raters.csv`."""
    out, data = Path(out), read_datasets(dataset)
    data.findings.errors += leaks(data.records)
    fusion, names = fusion_named(method, data.records, model, raters_of(data.records)), photo_names(data.records)
    claim_folder(out, overwrite, files_read(data, model))
    views: list[dict[str, object]] = []

    def merge(case: Case) -> dict[str, Grading]:
        grading, fused = case.fused(fusion)
        name, whole = names[case.record.photo], (slice(0, case.shape[0]), slice(0, case.shape[1]))
        for structure, label in zip(STRUCTURES[: 1 + grading.cup_graded], fused.label, strict=False):
            path = pending(out) / "soft" / structure / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(reframe((255 * label).round().astype(np.uint8), case.surroundings, whole)).save(
                path, compress_level=1
            )
        for index, rater in enumerate(case.gradings):
            view = {
                f"{kind}_{part}": float(values[index, s])
                for kind, values in fused.raters.items()
                for s, part in enumerate(STRUCTURES)
            }
            views.append({"photo": name, "rater": own_name(rater), **view})
        return {f"{case.record.dataset}/{method}": grading}

    records = [replace(record, ungradable=()) for record in data.records]
    manifest = write_masks(records, out, merge, None if needs_picture(fusion) else 1, data.findings)
    write_table(out / "raters.csv", list(views[0]), sorted(views, key=lambda view: str(view["photo"])))
    return manifest
