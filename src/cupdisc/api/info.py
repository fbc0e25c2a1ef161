"""`cupdisc.info`."""

from pathlib import Path

from cupdisc import modelfile
from cupdisc.panels import dataset_of, own_name
from cupdisc.tasks import task_of


def info(model: str | Path | None = None) -> str:
    """A model's card as text, after checking that its file is whole."""
    path = modelfile.model_path(model)
    card = modelfile.read_card(path)
    for part in card.checksums:
        modelfile.read_part(path, card, part)
    task = task_of(card)
    reporting, window = task.reporting(), "; values from {:g} to {:g}".format(*task.window) if task.window else ""
    lines = [
        f"Model {card.identity}, made by {card.made_by}",
        f"Structures: {', '.join(task.structures)}{'; nested' * task.nested}{window}",
        f"Method: {card.method}; started from {card.settings['init']}; seed {card.settings['seed']}",
        f"Default panel: {', '.join(card.default_panel)}",
        "",
        "Data, raters and scores on whole validation photos, each with its own panel:",
    ]
    for dataset, counts in card.data.items():
        raters = ", ".join(own_name(rater) for rater in card.raters if dataset_of(rater) == dataset)
        lines.append(
            f"  {dataset}: {counts['train_photos']} photos and {counts['train_outlines']} outlines by {raters}"
        )
        if scores := card.scores.get(dataset):
            shown = [label.of(scores[name]) for name, label in reporting.headline.items() if name in scores]
            lines.append(f"    {scores['photos']:.0f} photos: {', '.join(shown)}, {scores['refused']:.0f} refused")
        else:
            lines.append("    not validated")
    limits = f"Limits: Research software, not a medical device. {reporting.limits}"
    return "\n".join([*lines, "", limits, "", f"Terms: {card.terms}"])
