"""The card of a model that has just been trained, before its calibration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from cupdisc.images.fingerprint import fingerprint
from cupdisc.inference.interval import CAUTIOUS_NOISE
from cupdisc.modelfile import Card
from cupdisc.panels import dataset_of
from cupdisc.training.calibration import usual_appearance
from cupdisc.training.networks import Networks
from cupdisc.training.recipe import Ungraded
from cupdisc.training.roles import Roles

IMAGENET = "imagenet"
OWN_TERMS = "Set by the owners of the training data. The encoder started from ImageNet weights."


def card_for(
    networks: Networks, roles: Roles, ungraded: Ungraded, panel: Sequence[str], terms: str, parent: Card | None
) -> Card:
    task, settings = networks.task, networks.settings
    data: dict[str, Counter[str]] = {dataset_of(rater): Counter() for rater in networks.raters}
    for record in (example.record for example in (*roles.training, *roles.validation)):
        data[record.dataset].update({f"{record.split}_photos": 1, f"{record.split}_outlines": len(record.sources)})
    mean, whitening = usual_appearance(networks, roles.training)
    trained_on = {example.fingerprint for example in roles.training} | {
        fingerprint(one.path) for one in ungraded.photos
    }
    about = {"init": f"model {parent.identity}" if parent else IMAGENET, "ungraded_photos": len(ungraded.photos)}
    return Card(
        task=task.for_card(),
        method=settings.method,
        raters=networks.raters,
        default_panel=list(panel),
        framing=networks.crops.recipe.framing,
        rater_noise={dataset: [CAUTIOUS_NOISE] * len(task.quantities) for dataset in data},
        usual_appearance=mean.round(6).tolist(),
        whitening=whitening.round(6).tolist(),
        data={dataset: dict(counts) for dataset, counts in data.items()},
        trained_on=sorted(trained_on.union(parent.trained_on if parent else ())),
        calibrated_on=sorted({example.fingerprint for example in roles.validation}),
        settings=asdict(settings) | about,
        terms=f"{terms} Tuned from a model with these terms: {parent.terms}".strip() if parent else terms or OWN_TERMS,
    )
