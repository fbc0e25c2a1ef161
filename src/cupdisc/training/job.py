"""From records to a model file."""

import copy
import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn

from cupdisc import modelfile
from cupdisc.datasets.records import Dataset, Record
from cupdisc.errors import InputError
from cupdisc.evaluation.job import Evaluation
from cupdisc.images.fingerprint import Seen
from cupdisc.inference.model import Load, Model
from cupdisc.panels import EVERYONE, dataset_of, members
from cupdisc.progress import log
from cupdisc.task import Task
from cupdisc.training import warm_start
from cupdisc.training.calibration import Calibration, ModelFor, headline
from cupdisc.training.cards import card_for
from cupdisc.training.checkpoint import Checkpoint
from cupdisc.training.data.cache import private_cache
from cupdisc.training.data.examples import Cutter, Example, prepare
from cupdisc.training.data.pseudo_labels import filled_in, pseudo_labelled
from cupdisc.training.data.ungraded import unlabelled_patches
from cupdisc.training.loop import Session, fit, tuned_cpu
from cupdisc.training.networks import Networks
from cupdisc.training.recipe import Ungraded
from cupdisc.training.roles import Roles
from cupdisc.training.schedule import LOCATOR, SEGMENTER, TEACHER, Schedule
from cupdisc.training.settings import Settings
from cupdisc.training.stages import segmenter_stage

FINISHING_SECONDS = 12  # To export and summarise, besides the validation photos.
STUDENT_PACE = 0.7  # Of the learning rate, after a teacher's stage.

type Trained = tuple[modelfile.Card, dict[str, Evaluation]]


@dataclass(frozen=True)
class Job:
    dataset: Dataset  # Each record with its split.
    out: Path
    settings: Settings
    load: Load
    init: Path | None = None  # A model file, or None for ImageNet weights.
    panel: Sequence[str] = ()  # The model's default. Unless given, all raters who drew every structure.
    terms: str = ""
    ungraded: Ungraded = field(default_factory=Ungraded)
    locator_from: Path | None = None  # A model whose locator was trained on the same photos, to save doing it again.
    reserve: bool = True  # Whether to keep patients back from a teacher, where the interval needs more.
    resume: bool = False
    began: float = field(default_factory=time.monotonic)  # When the minutes started to count.

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")


def train(job: Job) -> Trained | None:
    """Train, calibrate and write the model. Of several processes, only the first gets its card and scores."""
    parent = modelfile.read_card(job.init) if job.init else None
    job = _fitted(job, parent)
    records = [record for record in job.dataset.records if record.split != "test"]
    accelerator = Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])
    with private_cache() as cache, tuned_cpu():
        reading_began, cutter = time.monotonic(), Cutter(job.task.recipe(), job.settings.shape, cache)
        examples = prepare(records, job.dataset.findings, cutter, job.settings.label)
        seconds_a_photo = 0.04 + 2 * (time.monotonic() - reading_began) / len(examples)
        run = _Run(job, examples, parent, cutter, accelerator)
        run.fit(FINISHING_SECONDS + len(run.roles.validation) * seconds_a_photo * (1 + bool(parent)))
        return run.finish() if accelerator.is_main_process else None


def _fitted(job: Job, parent: modelfile.Card | None) -> Job:
    """With the window and the network's shape that suit the training pictures, or else the starting model's."""

    def training(dataset: Dataset) -> list[Record]:
        return [record for record in dataset.records if record.split == "train" and record.raters]

    dataset = job.dataset.with_task(job.task.fitted_to(training(job.dataset)))
    settings = job.task.recipe().fitted(job.settings, training(dataset))
    if parent:
        theirs = warm_start.shape_of(parent, settings.shape)
        same = warm_start.same_task(parent, job.task)
        settings = replace(settings, shape=theirs if same else replace(settings.shape, encoder=theirs.encoder))
    return replace(job, dataset=dataset, settings=settings)


class _Run:
    def __init__(
        self,
        job: Job,
        examples: Sequence[Example],
        parent: modelfile.Card | None,
        cutter: Cutter,
        accelerator: Accelerator,
    ) -> None:
        self.job, self.parent, self.cutter = job, parent, cutter
        roles = Roles.of(examples, Seen(parent.trained_on if parent else ()), job.reserve)
        thorough = roles.thorough_raters
        self.panel = job.panel or (thorough if 0 < len(thorough) < len(roles.raters) else [EVERYONE])
        members(self.panel, roles.raters)
        self.roles = replace(roles, training=self._with_every_structure(roles))
        counts = len(roles.training), len(roles.validation), len(roles.raters)
        log.info("%d photos to train on and %d to validate on, by %d raters.", *counts)

        torch.manual_seed(job.settings.seed)
        self.networks = Networks(job.task, job.settings, roles.raters, imagenet=parent is None)
        if job.init and parent:
            warm_start.start_from(self.networks, job.init, parent)
        if job.locator_from:
            warm_start.take_locator(self.networks, job.locator_from)
        self.self_trains = bool(job.ungraded.photos) and not self.networks.method.adapts
        self.stages = [LOCATOR] * self._locator_needs_training() + [TEACHER] * bool(roles.reserved or self.self_trains)
        self.teacher = copy.deepcopy(self.networks) if TEACHER in self.stages else None
        self.session = Session(accelerator, self._checkpoint(examples), cutter.cache, job.settings.seed)
        self.calibration = Calibration(job.task)

    def _with_every_structure(self, roles: Roles) -> Sequence[Example]:
        task, init = self.job.task, self.job.init
        if not (missing := sorted(set(range(len(task.structures))) - roles.graded_structures)):
            return roles.training
        names = " or the ".join(task.structures[index] for index in missing)
        if not (init and self.parent and warm_start.same_task(self.parent, task)):
            raise InputError(
                f"Nobody graded the {names}, so it cannot be learned. Start from a model that knows it, with --init; "
                "or name only what was graded, with --structures."
            )
        log.info("Nobody graded the %s, so the model keeps the starting model's reading of it.", names)
        return filled_in(roles.training, missing, self.job.load(init, None, 1), self.cutter)

    def _locator_needs_training(self) -> bool:
        """Tuning one that already works could only narrow it to these photos."""
        locating = self.networks.locating
        return bool(
            locating and not self.job.locator_from and not (self.parent and locating.suits(self.roles.training))
        )

    def _checkpoint(self, examples: Sequence[Example]) -> Checkpoint:
        job, settings = self.job, self.job.settings
        run = (
            job.task,
            replace(settings, epochs=None, minutes=None),
            self.parent and self.parent.identity,
            [photo.path.name for photo in job.ungraded.photos],
            [(example.record.split, example.graded, example.fingerprint, example.digest) for example in examples],
        )
        kept = nn.ModuleList([self.networks, *([self.teacher.method] if self.teacher else [])])
        digest = hashlib.sha256(repr(run).encode()).hexdigest()
        checkpoint = Checkpoint(job.checkpoint, kept, digest, repr((settings.epochs, settings.minutes)))
        if job.checkpoint.exists():
            checkpoint.load(any_length=job.resume)
            log.info("Carrying on from %s.", job.checkpoint)
        elif job.resume:
            raise InputError(f"{job.checkpoint}: there is no checkpoint to resume. Check --out, or leave out --resume.")
        return checkpoint

    def fit(self, finishing_seconds: float) -> None:
        job, roles, networks, session = self.job, self.roles, self.networks, self.session
        minutes, position = job.settings.minutes, session.checkpoint.position
        seconds = minutes and job.began + 60 * minutes - finishing_seconds - time.monotonic()
        steps = job.settings.steps(len(roles.training))
        schedule = Schedule.of([*self.stages, SEGMENTER], steps, seconds, position, bool(job.ungraded.photos))
        if networks.locating and LOCATOR in self.stages:
            length = schedule.steps[LOCATOR], schedule.deadline(LOCATOR)
            networks.locating.fit(session, roles.training, roles.watched, job.ungraded, *length)
        adapting = job.ungraded.photos and networks.method.adapts
        patches = unlabelled_patches(job.ungraded, job.task, networks.locating, self.cutter) if adapting else []

        def fit_segmenter(name: str, examples: Sequence[Example], pace: float) -> None:
            length = schedule.steps[name], schedule.deadline(name)
            stage = segmenter_stage(name, networks, examples, roles.watched, patches, *length, pace)
            fit(stage, session.accelerator, session.checkpoint, session.seed)

        if not self.teacher:
            return fit_segmenter(SEGMENTER, roles.training, 1)
        fit_segmenter(TEACHER, roles.unreserved, 1)
        if position.step == 0 and SEGMENTER not in position.finished:
            self.teacher.method.load_state_dict(networks.method.state_dict())
        return fit_segmenter(SEGMENTER, [*roles.training, *self._ask(self.teacher)], STUDENT_PACE)

    def _ask(self, teacher: Networks) -> list[Example]:
        """It calibrates on the reserved photos, which it has not seen, and labels the ungraded ones."""
        teacher.locating = self.networks.locating
        card, graphs = self._card(teacher), teacher.graphs(with_evidence=False)
        self.calibration.observe(self._models(card, graphs), [example.record for example in self.roles.reserved])
        if not self.self_trains:
            return []
        # As with any graded photo, the raters are those of one data set.
        dataset = mode(map(dataset_of, members(self.panel, self.roles.raters)))
        return pseudo_labelled(self.job.ungraded.photos, self._models(card, graphs)(dataset), self.cutter)

    def finish(self) -> Trained:
        job, accelerator = self.job, self.session.accelerator
        card, graphs = self._card(self.networks), self.networks.graphs()
        records = [example.record for example in self.roles.validation]
        evaluations = self.calibration.evaluate(self._models(card, graphs), records)
        card = replace(
            card,
            rater_noise=self.calibration.rater_noise(list(card.data)),
            error_scale=self.calibration.error_scale,
            scores={dataset: headline(found.summary, job.task) for dataset, found in evaluations.items()},
            history=self.session.checkpoint.position.history,
            settings=card.settings
            | {"device": accelerator.device.type, "processes": accelerator.num_processes, "steps": self.steps},
        )
        card = modelfile.write_model(job.out, card, graphs | {modelfile.WEIGHTS: self.networks.weights()})
        job.checkpoint.unlink()
        return card, evaluations

    @property
    def steps(self) -> int:
        """Of the segmenter, over its stages."""
        history = self.session.checkpoint.position.history
        last = (
            max((point["step"] for point in history if f"{stage}_loss" in point), default=0)
            for stage in (TEACHER, SEGMENTER)
        )
        return int(sum(last))

    def _card(self, networks: Networks) -> modelfile.Card:
        return card_for(networks, self.roles, self.job.ungraded, self.panel, self.job.terms, self.parent)

    def _models(self, card: modelfile.Card, graphs: dict[str, bytes]) -> ModelFor:
        return lambda dataset: Model(self.job.task, card, graphs, [dataset], threads=1)
