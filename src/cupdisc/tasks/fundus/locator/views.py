"""Training views: whole photos, close-ups, views that miss the disc, faulty pictures, and other things."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cupdisc.geometry import Crop, Floats, Pixels
from cupdisc.tasks.fundus.cameras import another_camera
from cupdisc.tasks.fundus.locator.distractors import add_spot, distractor
from cupdisc.tasks.fundus.locator.examples import CLOSE_UP, Example
from cupdisc.tasks.fundus.locator.sighting import TRAITS
from cupdisc.training.augmentation.warps import smooth_noise

VIEW_SIZE = 128
MIDDLE = 0.5 + 0.5j
LINE = (np.arange(VIEW_SIZE, dtype=np.float32) + 0.5) / VIEW_SIZE
FROM_MIDDLE = np.hypot(LINE - 0.5, LINE[:, None] - 0.5)
IN_SIGHT, OUT_OF_SIGHT = -0.1, -0.45  # How far inside the picture a disc's centre is, in diameters.
ORDERS = ([2, 1, 0], [2, 1, 0], [2, 1, 0], [1, 0, 2], [1, 2, 0], [2, 0, 1])  # Mostly BGR.


class Targets[Array](NamedTuple):
    """NaN is for a label that is not known."""

    squares: Array  # (B, 2, 3): up to two discs.
    present: Array  # (B, 2).
    fovea: Array  # (B, 2).
    fovea_present: Array  # (B,).
    traits: Array  # (B, TRAITS).


@dataclass(frozen=True)
class Framing:
    """Where a view lies on a field. Points are x + iy, as shares of the side of either."""

    centre: complex = MIDDLE
    side: float = 1
    turn: float = 0  # Radians.
    mirrored: bool = False
    upside_down: bool = False
    stretch: float = 1  # Of the view's width against its height.

    def to_view(self, point: complex) -> complex:
        moved = (point - self.centre) / self.side * cmath.exp(1j * self.turn)
        across, down = self._scales
        return MIDDLE + complex(moved.real * across, moved.imag * down)

    def to_field(self, point: complex) -> complex:
        across, down = self._scales
        moved = complex((point.real - 0.5) / across, (point.imag - 0.5) / down)
        return self.centre + moved * self.side * cmath.exp(-1j * self.turn)

    @property
    def _scales(self) -> tuple[float, float]:
        return (-1) ** self.mirrored * self.stretch**0.5, (-1) ** self.upside_down / self.stretch**0.5

    def cut(self, field: Pixels) -> Pixels:
        fine = VIEW_SIZE * (2 if self.side * len(field) > 1.5 * VIEW_SIZE else 1)  # As `Photo.field` samples.
        first, right, below = (len(field) * self.to_field((MIDDLE + step) / fine) - MIDDLE for step in (0, 1, 1j))
        columns = np.array([right - first, below - first, first])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        sampled = cv2.warpAffine(field, np.stack([columns.real, columns.imag]), (fine, fine), flags=flags)
        return cv2.resize(sampled, (VIEW_SIZE, VIEW_SIZE), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class View:
    picture: Pixels
    discs: Sequence[Crop] = ()
    fovea: complex = MIDDLE
    fovea_present: float = 0
    left_eye: float = math.nan
    on_its_side: float = math.nan
    swapped_channels: float = math.nan
    red_channel: float = math.nan


def random_view(draw: Callable[[], Example], rng: Generator) -> View:
    kind = rng.random()
    if kind < 0.1:
        picture = another_camera(distractor(VIEW_SIZE, rng), rng)
        return View(_Aperture.random(rng).applied(picture, rng) if rng.random() < 0.35 else picture)
    if kind < 0.135:
        frame = _whole if rng.random() < 0.8 else _close_up
        return _side_by_side([_of_eye(draw(), frame, rng) for _ in range(2)], rng)
    framings = (_whole, _from_afar, _close_up, _narrow, _beside_disc)
    return _miscoloured(_of_eye(draw(), framings[rng.choice(5, p=(0.43, 0.06, 0.19, 0.18, 0.14))], rng), rng)


def targets_of(views: Sequence[View]) -> Targets[Floats]:
    squares = [[(disc.x, disc.y, disc.side) for disc in (*view.discs, *[Crop(0.5, 0.5, 1)] * 2)[:2]] for view in views]
    columns = (
        squares,
        [(len(view.discs) > 0, len(view.discs) > 1) for view in views],
        [(view.fovea.real, view.fovea.imag) for view in views],
        [view.fovea_present for view in views],
        [[getattr(view, trait) for trait in TRAITS] for view in views],
    )
    return Targets(*(np.array(column, np.float32) for column in columns))


def _whole(disc: Crop, rng: Generator) -> Framing:
    return Framing(complex(*rng.normal(0.5, 0.035, 2)), math.exp(rng.triangular(-0.25, 0, 0.45)))


def _from_afar(disc: Crop, rng: Generator) -> Framing:
    side = math.exp(rng.uniform(0.2, 1.2))
    return Framing(MIDDLE + complex(*rng.uniform(-0.5, 0.5, 2)) * (side - 1), side)


def _close_up(disc: Crop, rng: Generator) -> Framing:
    return _around(disc, disc.side * math.exp(rng.uniform(0, 1.3)), complex(*rng.normal(0, 0.06, 2)))


def _narrow(disc: Crop, rng: Generator) -> Framing:
    """With the disc anywhere up to the edge."""
    return _around(disc, max(rng.uniform(0.35, 1), 1.5 * disc.side), complex(*rng.triangular(-0.6, 0, 0.6, 2)))


def _beside_disc(disc: Crop, rng: Generator) -> Framing:
    """Towards the photo's middle, so that the view is still of retina."""
    side = math.exp(rng.uniform(-1.6, -0.2))
    across = math.copysign(0.5 + rng.uniform(0.5, 1.2) * disc.side / side, 0.5 - disc.x)
    return _around(disc, side, complex(across, rng.uniform(-0.25, 0.25) / side))


def _around(disc: Crop, side: float, offset: complex) -> Framing:
    return Framing(complex(disc.x, disc.y) + offset * side, side)


@dataclass(frozen=True)
class _Aperture:
    """A camera's round field, often cut off above and below. Any picture may get one, so that it proves nothing."""

    radius: float = 1
    half_height: float = 0.5

    @classmethod
    def random(cls, rng: Generator) -> _Aperture:
        return cls(rng.uniform(0.44, 0.6), min(rng.uniform(0.33, 0.7), 0.5))

    def depth(self, point: complex) -> float:
        point -= MIDDLE
        return min(self.radius - abs(point), self.half_height - abs(point.imag), 0.5 - abs(point.real))

    def applied(self, picture: Pixels, rng: Generator) -> Pixels:
        inside = (self.radius > FROM_MIDDLE) & (np.abs(LINE[:, None] - 0.5) < self.half_height)
        surround = np.full_like(picture, (0, 0, 0, 0, 0, 10, 128, 255)[rng.integers(8)])
        return cv2.copyTo(picture, inside.view(np.uint8), surround)


def _of_eye(example: Example, frame: Callable[[Crop, Generator], Framing], rng: Generator) -> View:
    assert example.disc
    while True:  # Until the disc is clearly in sight, or clearly not.
        on_its_side = rng.random() < 0.1
        framing = replace(
            frame(example.disc, rng),
            turn=float(np.clip(rng.normal(0, 0.13), -0.4, 0.4)) + on_its_side * math.pi / 2,
            mirrored=rng.random() < 0.5,
            upside_down=rng.random() < (0.5 if on_its_side else 0.2),
            stretch=math.exp(rng.normal(0, 0.2 if rng.random() < 0.2 else 0.03)),
        )
        rounded = frame is not _from_afar and rng.random() < (0.6 if frame in (_narrow, _beside_disc) else 0.2)
        aperture = _Aperture.random(rng) if rounded else _Aperture()
        centre = framing.to_view(complex(example.disc.x, example.disc.y))
        disc = Crop(centre.real, centre.imag, example.disc.side / framing.side)
        if not OUT_OF_SIGHT < (depth := aperture.depth(centre) / disc.side) < IN_SIGHT:
            break

    picture = framing.cut(example.field())
    if rng.random() < 0.1:
        picture = _with_atrophy(picture, disc, rng)
    if rng.random() < 0.2:
        add_spot(picture, rng)
    unlit = cv2.inRange(picture, (0, 0, 0), (8, 8, 8))
    changed = another_camera(picture, rng) if rng.random() < 0.85 else picture
    # Haze and glare are inside the eye, so they mostly leave the surround as it was.
    picture = cv2.copyTo(picture, unlit, changed) if rng.random() < 0.85 else changed
    if rounded:
        picture = aperture.applied(picture, rng)
    if frame is _from_afar:
        picture = _surrounded(picture, framing, ~unlit, rng)

    view = View(picture, fovea_present=0 if disc.side > CLOSE_UP and depth > 0 else math.nan)
    if example.fovea is not None:
        fovea = framing.to_view(example.fovea)
        view = replace(view, fovea=fovea, fovea_present=aperture.depth(fovea) > 0)
    if depth < IN_SIGHT:
        return view
    view = replace(view, discs=[disc], on_its_side=on_its_side)
    if example.eye and not on_its_side:
        view = replace(view, left_eye=(example.eye == "left") != framing.mirrored)
    return view


def _surrounded(picture: Pixels, framing: Framing, lit: Pixels, rng: Generator) -> Pixels:
    """By a screen's other contents, or by more retina, as in a wide-field picture."""
    if rng.random() < 0.6:
        window = framing.cut(np.full(lit.shape, 255, np.uint8)) if rng.random() < 0.6 else lit
        return cv2.copyTo(picture, window, distractor(VIEW_SIZE, rng))
    mottle = 1 + rng.uniform(0, 0.12) * smooth_noise(rng, VIEW_SIZE, int(rng.integers(3, 50)), 1)
    periphery = np.clip(mottle * cv2.mean(picture, lit)[:3], 0, 255).astype(np.uint8)
    return cv2.copyTo(picture, cv2.erode(lit, None), periphery)


def _with_atrophy(picture: Pixels, disc: Crop, rng: Generator) -> Pixels:
    """A pale, ragged patch beside or around the disc, through which the vessels still show."""
    x, y = (np.array([disc.x, disc.y]) + rng.normal(0, (0.4, 0.2)) * disc.side).tolist()
    ragged = rng.uniform(0.55, 1.2) + 0.12 * smooth_noise(rng, VIEW_SIZE, int(3 + 2 / disc.side), 1)[..., 0]
    patch = np.hypot(LINE - x, LINE[:, None] - y) < disc.side * ragged
    patch &= np.hypot(LINE - disc.x, LINE[:, None] - disc.y) > disc.side / 2
    pallor = rng.uniform(15, 90) * np.array([1, rng.uniform(0.8, 1.2), rng.uniform(0.4, 1)])
    glow = cv2.GaussianBlur(patch[..., None] * pallor.astype(np.uint8), (0, 0), 0.7)
    return cv2.add(picture, cv2.min(glow, cv2.merge([picture[..., 0].copy()] * 3)))


def _miscoloured(view: View, rng: Generator) -> View:
    """Now and then a fault of colour, or the red-free photo that it must not be taken for."""
    picture, kind = view.picture, rng.random()
    swapped, red, red_free = kind < 0.04, 0.04 <= kind < 0.09, 0.09 <= kind < 0.12
    if red and np.array_equal(picture[..., 0], picture[..., 1]):  # It is grey already.
        return view
    if swapped or red or red_free:
        order = ORDERS[rng.integers(len(ORDERS))] if swapped else [0 if red else 1] * 3
        picture = np.ascontiguousarray(picture[..., order])
        swapped &= not np.array_equal(picture, view.picture)
    if red_free and rng.random() < 0.3:  # Some cameras save it in green.
        picture[..., ::2] = 0
    return replace(view, picture=picture, swapped_channels=swapped, red_channel=red)


def _side_by_side(views: Sequence[View], rng: Generator) -> View:
    """Two eyes in one frame, beside or above each other."""
    picture, half, discs = np.zeros_like(views[0].picture), VIEW_SIZE // 2, []
    level, stacked = int(rng.integers(half // 4, 3 * half // 4)), rng.random() < 0.3
    for start, view in zip((0, half), views, strict=True):
        left, top = (level, start) if stacked else (start, level)
        picture[top : top + half, left : left + half] = cv2.resize(view.picture, (half, half))
        place = Crop(left + half / 2, top + half / 2, half).rescaled(1 / VIEW_SIZE)
        discs += [place.to_photo(disc, 1) for disc in view.discs]
    return View(picture, discs, fovea_present=math.nan)
