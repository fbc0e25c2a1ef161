"""`cupdisc.fusion_named` and `cupdisc.fuse`."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from PIL import Image

from cupdisc.api.datasets import Structures, Window
from cupdisc.api.load import load
from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading, whole_picture
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Record, raters_of
from cupdisc.datasets.splits import leaks
from cupdisc.datasets.writing import files_read, pending, photo_names, write_masks
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, as_folder_name, as_paths, claim_folder
from cupdisc.fusion import PLAIN_FUSIONS, Fusion, needs_picture
from cupdisc.geometry import reframe
from cupdisc.inference.self_fusion import SelfFusion
from cupdisc.modelfile import model_path, read_card
from cupdisc.panels import dataset_of, own_name
from cupdisc.tables import write_table
from cupdisc.tasks import task_for, task_of

FUSIONS = (*PLAIN_FUSIONS, "diag", "self")


def fusion_named(
    name: str,
    records: Sequence[Record] = (),
    model: str | Path | None = None,
    raters: Sequence[str] = (),
    panel: str | Sequence[str] | None = None,
) -> Fusion:
    """Any fusion, as a function from `Drawings` to `Fused`.

    `diag` first learns from `records` with diagnoses. `self` gives `model`'s consensus in the light of the outlines:
    that of `panel`; or of the `raters`' own panel if it knows them; or else of its default panel with them in it.
    """
    if panel and name != "self":
        raise InputError("--panel is for --method self, as no other fusion has a model's raters. Leave it out.")
    if name in PLAIN_FUSIONS:
        return PLAIN_FUSIONS[name]
    if name not in FUSIONS:
        raise InputError(f"There is no fusion {name!r}. Choose from: {', '.join(FUSIONS)}.")
    if name == "self":
        card = read_card(model_path(model))
        if records and (drawn := records[0].task.structures) != task_of(card).structures:
            raise InputError(
                f"The model outlines {', '.join(task_of(card).structures)}, and the raters {', '.join(drawn)}. "
                "Give --model one that was trained on these structures."
            )
        own = [dataset_of(rater) for rater in raters if rater in card.raters]
        return SelfFusion(load(model, panel or own, threads=1))
    require_training()

    from cupdisc.training.diagnosis_first import DiagnosisFirst

    return DiagnosisFirst(records)


def fuse(
    dataset: Paths,
    out: str | Path,
    *,
    method: str = "majority",
    model: str | Path | None = None,
    panel: str | Sequence[str] | None = None,
    structures: Structures = None,
    nested: bool = False,
    window: Window = None,
    overwrite: bool = False,
) -> Path:
    """Merge each photo's outlines. Returns the new manifest, beside which are the soft labels and `raters.csv`.

    The structures are those of `model`, where one is given.
    """
    out, paths = Path(out), as_paths(dataset)
    task = task_of(read_card(model_path(model))) if model else None
    if not task or (structures and task_for(structures).structures != task.structures):
        task = task_for(structures, nested, window, paths)
    data = read_datasets(paths, task=task)
    data.findings.errors += leaks(data.records)
    fusion = fusion_named(method, data.records, model, raters_of(data.records), panel)
    names = photo_names(data.records)
    claim_folder(out, overwrite, files_read(data, model))
    views: list[dict[str, object]] = []

    def merge(case: Case) -> dict[str, Grading]:
        grading, fused = case.fused(fusion)
        name, whole = names[case.record.photo], whole_picture(case.shape)
        for structure, label in compress(zip(task.structures, fused.label, strict=True), grading.graded):
            path = pending(out) / "soft" / as_folder_name(structure) / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(reframe((255 * label).round().astype(np.uint8), case.surroundings, whole)).save(
                path, compress_level=1
            )
        for index, rater in enumerate(case.gradings):
            view = {
                f"{kind}_{part}": float(values[index, s])
                for kind, values in fused.raters.items()
                for s, part in enumerate(task.structures)
            }
            views.append({"photo": name, "rater": own_name(rater), **view})
        return {f"{case.record.dataset}/{method}": grading}

    manifest = write_masks(data.records, out, merge, None if needs_picture(fusion) else 1, data.findings, merged=True)
    write_table(out / "raters.csv", list(views[0]), sorted(views, key=lambda view: str(view["photo"])))
    return manifest
