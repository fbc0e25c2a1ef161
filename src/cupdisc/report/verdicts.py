"""Whether one model is better than another, in a sentence."""

from cupdisc.evaluation.differences import Difference
from cupdisc.report.reporting import Reporting
from cupdisc.report.text import with_interval
from cupdisc.wording import counted, series


def verdict(difference: Difference, reporting: Reporting) -> str:
    """A score is better, or worse, where its whole interval says so."""
    ours, theirs = difference.name, difference.against
    labels = {name: label for name, label in reporting.headline.items() if name in difference.scores}
    gains, losses = ([labels[name].short for name in labels if difference.side(name) == side] for side in (1, -1))
    if not difference.can_tell:
        finding = f"Too few patients were scored to tell {ours} from {theirs}"
    elif gains and losses:
        finding = f"Against {theirs}, {ours} is better in {series(gains)}, but worse in {series(losses)}"
    elif gains or losses:
        finding = f"Against {theirs}, {ours} is {'better' if gains else 'worse'} in {series(gains or losses)}"
    else:
        finding = f"No clear difference shows between {ours} and {theirs}"
    changes = (
        f"{label.short} {with_interval(difference.scores[name], label.digits, '+')}" for name, label in labels.items()
    )
    sample = f"{counted(difference.photos, 'photo')} of {counted(difference.patients, 'patient')}"
    return f"{finding}. On the same {sample}, with 95% intervals: {'; '.join(changes)}."
