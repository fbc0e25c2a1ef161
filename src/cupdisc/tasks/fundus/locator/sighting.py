"""What one pass of the locator's network says, in the photo's pixels."""

import math
from dataclasses import dataclass

from cupdisc.geometry import Crop, Pixels
from cupdisc.inference.runtime import Graph, as_batch

TRAITS = ("left_eye", "on_its_side", "swapped_channels", "red_channel")


@dataclass(frozen=True)
class Candidate:
    disc: Crop
    chance: float

    def is_at(self, disc: Crop) -> bool:
        return math.hypot(self.disc.x - disc.x, self.disc.y - disc.y) < 0.6 * max(self.disc.side, disc.side)


@dataclass(frozen=True)
class Sighting:
    """A graph of format 1 gives only the best candidate."""

    view: Crop
    candidates: tuple[Candidate, ...]  # The best, and the best elsewhere.
    traits: dict[str, float]  # Logits, of the heads that were trained.
    fovea: tuple[float, float] = (0, 0)
    fovea_chance: float = 0

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    def about(self, disc: Crop) -> Candidate:
        """Its candidate at that place, or else one with no chance."""
        return next((candidate for candidate in self.candidates if candidate.is_at(disc)), Candidate(disc, 0))


def sight(graph: Graph, picture: Pixels, view: Crop, mirrored: bool = False) -> Sighting:
    """`picture` shows the square `view` of a photo. The answer of a mirrored pass is mirrored back."""
    outputs = graph({"picture": as_batch(picture[:, ::-1] if mirrored else picture)})
    said = {name: output[0].tolist() for name, output in outputs.items()}

    def on_photo(x: float, y: float, side: float = 0) -> Crop:
        return view.to_photo(Crop(1 - x if mirrored else x, y, side), 1)

    best = Candidate(on_photo(*said["square"]), said["chance"])
    if "traits" not in said:
        return Sighting(view, (best,), {})
    rival, fovea = Candidate(on_photo(*said["rival_square"]), said["rival_chance"]), on_photo(*said["fovea"])
    logits = (-said["traits"][0] if mirrored else said["traits"][0], *said["traits"][1:])
    traits = {name: logit for name, logit in zip(TRAITS, logits, strict=True) if logit}
    return Sighting(view, (best, rival), traits, (fovea.x, fovea.y), said["fovea_chance"])
