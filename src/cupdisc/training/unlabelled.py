"""Patches around the discs of photos that nobody graded, found by the locator."""

from collections.abc import Sequence
from pathlib import Path

import torch

from cupdisc.errors import InputError
from cupdisc.geometry import Crop
from cupdisc.images.photo import as_photo
from cupdisc.nn.locator import Locator
from cupdisc.progress import log
from cupdisc.training.cache import Cache, Load
from cupdisc.training.crops import as_tensor
from cupdisc.training.examples import PATCH_DIAMETERS, PATCH_SIZE
from cupdisc.training.views import VIEW_SIZE

MOST_PHOTOS = 500


@torch.no_grad()
def unlabelled_patches(photos: Sequence[Path], locator: Locator, cache: Cache) -> list[Load]:
    patches, chosen = [], photos[:: 1 + len(photos) // (MOST_PHOTOS + 1)]
    for path in chosen:
        photo = as_photo(path)
        view, square = photo.field(VIEW_SIZE)
        chances, squares = locator.eval()(as_tensor([view]).to(next(locator.parameters()).device))
        if chances[0] > 0.5:
            disc = square.to_photo(Crop(*squares[0].tolist()), 1)
            patches.append(cache.keep(photo.cut(disc.widened(PATCH_DIAMETERS), PATCH_SIZE)))
    if photos and not patches:
        raise InputError(
            f"{photos[0].parent}: no disc was found in the photos to adapt to. Check that they are fundus photos."
        )
    if photos:
        log.info(
            "Adapting to the %d discs found in %d of %d unlabelled photos.", len(patches), len(chosen), len(photos)
        )
    return patches
