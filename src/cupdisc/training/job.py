"""From records to a model file."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from cupdisc import modelfile
from cupdisc.datasets.records import Dataset, Record, raters_of
from cupdisc.errors import InputError
from cupdisc.evaluation.job import Evaluation
from cupdisc.inference.interval import CAUTIOUS_NOISE
from cupdisc.panels import EVERYONE, dataset_of, members
from cupdisc.progress import log
from cupdisc.training.cache import private_cache
from cupdisc.training.calibration import calibrate, usual_looks
from cupdisc.training.checkpoint import Checkpoint
from cupdisc.training.crops import CROP_DIAMETERS
from cupdisc.training.examples import Example, prepare
from cupdisc.training.loop import fit, tuned_cpu
from cupdisc.training.methods import METHODS, method_named
from cupdisc.training.networks import Networks
from cupdisc.training.settings import Settings
from cupdisc.training.stages import discs_found, locator_stage, segmenter_stage, spread_sample
from cupdisc.training.unlabelled import unlabelled_patches
from cupdisc.training.views import VIEW_SIZE

IMAGENET = "imagenet"
LOCATOR_TIME_SHARE = 0.17
LOCATOR_SECONDS = 90  # A short run gives it more than its share: no segmenter can mend a disc framed at twice its size.
GOOD_LOCATOR = 95  # Percent of the training discs found.
MOST_CALIBRATION_PHOTOS = 400
FINISHING_SECONDS = 12  # To export and summarise, besides the calibration photos.
OWN_TERMS = "Set by the owners of the training data. The encoder started from ImageNet weights."


@dataclass(frozen=True)
class Job:
    dataset: Dataset  # Each record with its split.
    out: Path
    settings: Settings
    init: str = IMAGENET  # Or "bundled", or a model file.
    panel: Sequence[str] = (EVERYONE,)
    terms: str = ""
    adapt_to: Sequence[Path] = ()  # Unlabelled photos.
    locator_from: Path | None = None  # A model whose locator was trained on the same photos, to save doing it again.
    resume: bool = False
    began: float | None = None  # On `time.monotonic`: when the minutes started to count.

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")


def train(job: Job) -> tuple[modelfile.Card, dict[str, Evaluation]] | None:
    """Train, calibrate and write the model. Of several processes, only the first gets its card and scores."""
    began, settings = job.began or time.monotonic(), job.settings
    records = [record for record in job.dataset.records if record.split != "test"]
    if not method_named(settings.method).adapts and job.adapt_to:
        able = ", ".join(name for name, method in METHODS.items() if method.adapts)
        raise InputError(f"The method {settings.method} does not adapt to unlabelled photos. These do: {able}.")
    parent = None if job.init == IMAGENET else modelfile.read_card(modelfile.model_path(job.init))

    accelerator = Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])
    with private_cache() as cache, tuned_cpu():
        reading_began = time.monotonic()
        examples = prepare(records, job.dataset.findings, cache, settings.label)
        seconds_a_photo = (time.monotonic() - reading_began) / len(examples)
        training = [example for example in examples if example.record.split == "train"]
        raters = _raters(training, records, job.panel)
        held_out = _held_out(examples, raters, parent)
        log.info(
            "%d photos to train on and %d to calibrate on, by %d raters.", len(training), len(held_out), len(raters)
        )

        torch.manual_seed(settings.seed)
        networks = Networks(settings, raters, imagenet=parent is None)
        if parent:
            networks.start_from(modelfile.model_path(job.init), parent)
        # Tuning a locator that already works could only narrow it to these photos.
        keep_locator = parent is not None and discs_found(networks, spread_sample(training, 200)) >= GOOD_LOCATOR
        if job.locator_from:
            networks.take_locator(job.locator_from)
            keep_locator = True
        checkpoint = _checkpoint(job, networks, examples, parent)
        watched = held_out or training

        finishing = FINISHING_SECONDS + len(held_out) * (0.08 + 3 * seconds_a_photo)
        locator_end, end = _deadlines(settings, began, finishing, checkpoint, keep_locator)
        if not keep_locator:
            fit(locator_stage(networks, training, watched, locator_end), accelerator, checkpoint, settings.seed)
        unlabelled = unlabelled_patches(job.adapt_to, networks.locator, cache)
        fit(segmenter_stage(networks, training, watched, unlabelled, end), accelerator, checkpoint, settings.seed)
        if not accelerator.is_main_process:
            return None
        card = _card(job, networks, training, held_out, parent)
        machine = {"device": accelerator.device.type, "processes": accelerator.num_processes}
        card = replace(card, history=checkpoint.position.history, settings=card.settings | machine)
    parts = networks.export()
    card, evaluations = calibrate(card, parts, [example.record for example in held_out])
    card = modelfile.write_model(job.out, card, parts)
    job.checkpoint.unlink()
    return card, evaluations


def _raters(training: Sequence[Example], records: Sequence[Record], panel: Sequence[str]) -> list[str]:
    raters = sorted({rater for example in training for rater in example.cups_graded})
    members(panel, raters)
    if untrained := sorted(set(raters_of(records)) - set(raters)):
        log.warning("No training photo was graded by %s, so the model does not learn them.", ", ".join(untrained))
    return raters


def _held_out(examples: Sequence[Example], raters: Sequence[str], parent: modelfile.Card | None) -> Sequence[Example]:
    """Validation photos with a known rater, less any that the starting model trained on."""
    seen = set(parent.trained_on if parent else ())
    val = [example for example in examples if example.record.split == "val" and example.cups_graded.keys() & raters]
    fresh = [example for example in val if example.fingerprint not in seen]
    if len(fresh) < len(val):
        log.warning(
            "The starting model trained on %d validation photos, so they calibrate nothing.", len(val) - len(fresh)
        )
    return spread_sample(fresh, MOST_CALIBRATION_PHOTOS)


def _checkpoint(job: Job, networks: Networks, examples: Sequence[Example], parent: modelfile.Card | None) -> Checkpoint:
    settings = job.settings
    run = (
        replace(settings, epochs=None, minutes=None),
        parent and parent.identity,
        [photo.name for photo in job.adapt_to],
        [(example.record.split, example.cups_graded, example.fingerprint, example.digest) for example in examples],
    )
    digest = hashlib.sha256(repr(run).encode()).hexdigest()
    checkpoint = Checkpoint(job.checkpoint, networks, digest, repr((settings.epochs, settings.minutes)))
    if job.checkpoint.exists():
        checkpoint.load(any_length=job.resume)
        log.info("Carrying on from %s.", job.checkpoint)
    elif job.resume:
        raise InputError(f"{job.checkpoint}: there is no checkpoint to resume. Check --out, or leave out --resume.")
    return checkpoint


def _deadlines(
    settings: Settings, began: float, finishing: float, checkpoint: Checkpoint, keep_locator: bool
) -> tuple[float | None, float | None]:
    """When the locator's training ends, and the segmenter's. A resumed run takes the share of the time that is left."""
    if settings.minutes is None:
        return None, None
    now, position = time.monotonic(), checkpoint.position
    seconds = began + 60 * settings.minutes - finishing - now
    if seconds < 1:
        raise InputError(
            f"Reading the photos and saving the model take all of {settings.minutes:g} minutes. Allow more."
        )
    locator = 0 if keep_locator else max(seconds * LOCATOR_TIME_SHARE, min(seconds / 3, LOCATOR_SECONDS))
    segmenter = seconds - locator
    if keep_locator or position.finished:
        return now, now + segmenter * (1 - position.progress)
    locator *= 1 - position.progress
    return now + locator, now + locator + segmenter


def _card(
    job: Job,
    networks: Networks,
    training: Sequence[Example],
    held_out: Sequence[Example],
    parent: modelfile.Card | None,
) -> modelfile.Card:
    data: dict[str, Counter[str]] = {dataset_of(rater): Counter() for rater in networks.raters}
    for record in (example.record for example in (*training, *held_out)):
        data[record.dataset].update({f"{record.split}_photos": 1, f"{record.split}_outlines": len(record.sources)})
    mean, whitening = usual_looks(networks, training)
    terms = [job.terms, f"Tuned from a model with these terms: {parent.terms}" if parent else ""]
    return modelfile.Card(
        method=job.settings.method,
        raters=networks.raters,
        default_panel=list(job.panel),
        crop_size=job.settings.shape.size,
        crop_diameters=CROP_DIAMETERS,
        view_size=VIEW_SIZE,
        rater_noise=dict.fromkeys(data, CAUTIOUS_NOISE),
        usual_look=mean.round(6).tolist(),
        look_whitening=whitening.round(6).tolist(),
        data={dataset: dict(counts) for dataset, counts in data.items()},
        trained_on=sorted({*_fingerprints(training), *(parent.trained_on if parent else ())}),
        calibrated_on=sorted(_fingerprints(held_out)),
        settings=asdict(job.settings) | {"init": f"model {parent.identity}" if parent else IMAGENET},
        terms=" ".join(filter(None, terms)) or OWN_TERMS,
    )


def _fingerprints(examples: Sequence[Example]) -> set[str]:
    return {example.fingerprint for example in examples}
