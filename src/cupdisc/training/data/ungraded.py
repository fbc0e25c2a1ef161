"""Photos that nobody graded."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cupdisc.batch.inputs import find_pictures
from cupdisc.errors import InputError
from cupdisc.images.fingerprint import Seen, fingerprint
from cupdisc.inference.runtime import Graph
from cupdisc.parallel import in_parallel
from cupdisc.progress import log
from cupdisc.task import Task
from cupdisc.training.data.cache import Load
from cupdisc.training.data.examples import Cutter, spread_sample
from cupdisc.training.recipe import Locating, Ungraded, UngradedPhoto

MOST_PHOTOS = 20_000
MOST_PATCHES = 500


def read_ungraded(sources: Sequence[Path], held_out: Iterable[Path]) -> Ungraded:
    """From folders, and tables' train rows. Public sets share photos, so copies of `held_out` ones are dropped too."""
    photos, others = [], list(held_out)
    for source in sources:
        entries, folder = find_pictures([source])
        for entry in entries:
            split = next((value for column, value in entry.own.items() if column.lower() in ("split", "set")), "")
            if split.lower() in ("", "train", "training"):
                photos.append(UngradedPhoto(Path(entry.path), str(folder)))
            else:
                others.append(Path(entry.path))
    photos = list(spread_sample(photos, MOST_PHOTOS))
    seen = Seen(in_parallel(fingerprint, others if photos else ()))
    prints = in_parallel(fingerprint, [photo.path for photo in photos])
    return Ungraded([photo for photo, own in zip(photos, prints, strict=True) if own not in seen], sources)


def unlabelled_patches(ungraded: Ungraded, task: Task, locating: Locating | None, cutter: Cutter) -> list[Load]:
    """For a discriminator, which needs no outlines."""
    graph = locating and Graph(locating.as_onnx(), threads=1)

    def patch(one: UngradedPhoto) -> Load | None:
        photo = task.read(one.path)
        crop = locating.crop(graph, photo) if locating and graph else photo.square
        return cutter.patch(photo, crop) if crop else None

    chosen = spread_sample(ungraded.photos, MOST_PATCHES)
    if not (patches := [found for found in in_parallel(patch, chosen) if found]):
        raise InputError(f"{ungraded.sources[0]}: nothing to outline was found in these photos. Check what they show.")
    log.info("Adapting to %d of %d unlabelled photos.", len(patches), len(chosen))
    return patches
