"""A model, ready to read photos."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from cupdisc import modelfile
from cupdisc.geometry import Crop, Pixels
from cupdisc.images.photo import Photo, PhotoLike, as_photo
from cupdisc.inference.interval import doubt, interval
from cupdisc.inference.looks import Glance, Look, SplitSegmenter
from cupdisc.inference.quality import REASONS, assess
from cupdisc.inference.result import Result
from cupdisc.inference.runtime import Graph, as_batch
from cupdisc.measure.measurements import measure
from cupdisc.measure.ratio import vcdr_of_logits
from cupdisc.measure.setting import FAULTS, Header, Spacing, spacing_of
from cupdisc.panels import as_names, dataset_of, members
from cupdisc.parallel import cores
from cupdisc.people import eye_named

LEAST_DECODED_SIDE = 700  # A 45° photo's disc is then about as large as the network needs.
LEAST_CHANCE, SURE_CHANCE = 0.66, 0.97
CLOSE_UP_DIAMETERS = 1.9
LEAST_DISC_PIXELS = 20
REFUSALS = {
    "no_disc": "No optic disc was found. It may be out of frame, or this may not be a fundus photo.",
    "too_small": f"The disc is under {LEAST_DISC_PIXELS} pixels across. Use the photo at its full size.",
}


class Model:
    """It can be shared between threads."""

    def __init__(
        self, card: modelfile.Card, graphs: Mapping[str, bytes], panel: Sequence[str] | None, threads: int
    ) -> None:
        self.card = card
        self.panel = members(panel or card.default_panel, card.raters)
        self._asked = np.isin(card.raters, self.panel)
        self._noise = np.array([card.rater_noise[dataset_of(rater)] for rater in self.panel])
        self._usual_look, self._whitening = np.array(card.usual_look), np.array(card.look_whitening)
        self._locator, glance, reading = (Graph(graphs[name], threads) for name in modelfile.GRAPHS)
        self._segmenter = SplitSegmenter(glance, reading, card.crop_size, card.crop_diameters, self._asked)

    def predict(self, photo: PhotoLike, eye: str | None = "", mm_per_pixel: float | None = None) -> Result:
        """Outline and measure a whole photo or a disc crop: a path, a PIL image or an RGB array.

        `eye` ("left" or "right") and `mm_per_pixel` fill in the measures that need them, where the file does not say.
        Raises InputError if the photo cannot be read.
        """
        eye, spacing = eye_named(eye), spacing_of(mm_per_pixel)
        decoded = as_photo(photo, LEAST_DECODED_SIDE)
        shape, card = (decoded.height, decoded.width), self.card
        disc = self._locate(decoded)
        if disc is None:
            return _refused("no_disc", shape)
        if disc.side < LEAST_DISC_PIXELS:
            return _refused("too_small", shape)
        if decoded.reduction > 1 and disc.side / decoded.reduction < 0.8 * card.crop_size / card.crop_diameters:
            decoded = as_photo(photo)
        glances = self._segmenter.frame(decoded, disc)
        if glances is None:
            return _refused("no_disc", shape)
        return self._conclude(*glances, shape, eye, spacing, Header(decoded.eye, decoded.spacing, decoded.orientation))

    def look_at(self, photo: PhotoLike, disc: Crop) -> Look:
        """One pass of the network over a disc whose square is known, with no check."""
        glance = self._segmenter.glance(as_photo(photo), disc, mirrored=False)
        return self._segmenter.read(glance, glance)

    def _locate(self, photo: Photo) -> Crop | None:
        # A disc on the photo's edge is easier to see with no padding beside it.
        return next(filter(None, (self._locate_in(photo, before) for before in (0.5, 0, 1))), None)

    def _locate_in(self, photo: Photo, before: float) -> Crop | None:
        view, square = photo.field(self.card.view_size, before)
        chance, found = self._ask_locator(view)
        disc = square.to_photo(found, 1)
        if LEAST_CHANCE < chance < SURE_CHANCE:  # From afar, any bright blob is a little like a disc.
            chance *= self._ask_locator(photo.cut(disc.widened(CLOSE_UP_DIAMETERS), self.card.view_size))[0]
        return disc if chance > LEAST_CHANCE else None

    def _ask_locator(self, view: Pixels) -> tuple[float, Crop]:
        """The chance of a disc, and its square as shares of the view's side."""
        found = self._locator({"picture": as_batch(view)})
        return found["chance"][0], Crop(*found["square"][0].tolist())

    def _conclude(
        self, plain: Glance, mirrored: Glance, shape: tuple[int, int], eye: str, spacing: Spacing | None, header: Header
    ) -> Result:
        look = self._segmenter.read(plain, mirrored)
        strangeness = float(np.linalg.norm(self._whitening @ (look.summary - self._usual_look)))
        if not (look.consensus[-1, 0] > 0).any():
            return _refused("no_disc", shape)
        quality, unsure = assess(plain, mirrored, look, shape, strangeness), doubt(plain, mirrored, look)
        vcdr = float(vcdr_of_logits(look.consensus[-1]))
        bounds = interval(vcdr, vcdr_of_logits(look.raters[-1, self._asked]), unsure * self._noise)
        measured = measure(look.consensus[-1], look.crop, eye, spacing, bounds, header)
        faults = [*quality.faults, *measured.faults]
        return Result(
            status="review" if faults else "ok",
            reason=" ".join((REASONS | FAULTS)[code] for code in faults),
            reason_code=faults[0] if faults else "",
            shape=shape,
            measurements=measured,
            eye=measured.eye,
            quality=quality.score,
            doubt=unsure,
            look=look,
            rater_names=self.card.raters,
        )


def _refused(code: str, shape: tuple[int, int]) -> Result:
    return Result("refused", REFUSALS[code], code, shape)


def load(path: str | Path | None = None, panel: str | Sequence[str] | None = None, threads: int | None = None) -> Model:
    """Open a model file, or the bundled model.

    `panel` names the raters or data sets whose reading is wanted. `threads` is all cores unless given.
    """
    path = modelfile.model_path(path)
    card = modelfile.read_card(path)
    graphs = {name: modelfile.read_part(path, card, name) for name in modelfile.GRAPHS}
    return Model(card, graphs, as_names(panel), threads or cores())
