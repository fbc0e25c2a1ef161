"""`cupdisc.info`."""

from pathlib import Path

from cupdisc import modelfile
from cupdisc.panels import dataset_of, own_name

LIMITS = (
    "Research software, not a medical device. It has learned only the cameras, eyes and raters above; check it on "
    "some graded photos of your own with `cupdisc evaluate`. Panels differ by convention, so compare ratios only "
    "within one model and panel. It is not made for wide-field, infrared, angiographic or OCT pictures."
)


def info(model: str | Path | None = None) -> str:
    """A model's card as text, after checking that its file is whole."""
    path = modelfile.model_path(model)
    card = modelfile.read_card(path)
    for part in card.checksums:
        modelfile.read_part(path, card, part)
    lines = [
        f"Model {card.identity}, made by {card.made_by}",
        f"Method: {card.method}; started from {card.settings['init']}; seed {card.settings['seed']}",
        f"Default panel: {', '.join(card.default_panel)}",
        "",
        "Data, raters and scores on whole validation photos, each with its own panel:",
    ]
    for dataset, counts in card.data.items():
        raters = ", ".join(own_name(rater) for rater in card.raters if dataset_of(rater) == dataset)
        photos, outlines = counts["train_photos"], counts["train_outlines"]
        lines += [f"  {dataset}: {photos} photos and {outlines} outlines by {raters}"]
        lines += [f"    {_scores(card.scores[dataset])}" if dataset in card.scores else "    not validated"]
    return "\n".join([*lines, "", f"Limits: {LIMITS}", "", f"Terms: {card.terms}"])


def _scores(scores: dict[str, float]) -> str:
    shown = {
        "dice_disc": "disc Dice {:.1f}",
        "dice_cup": "cup Dice {:.1f}",
        "vcdr_error": "ratio error {:.3f}",
        "refused": "{:.0f} refused",
    }
    return f"{scores['photos']:.0f} photos: " + ", ".join(
        text.format(scores[name]) for name, text in shown.items() if name in scores
    )
