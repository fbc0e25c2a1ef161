"""Raters' names, and panels: the raters whose reading is wanted."""

from collections.abc import Iterable, Sequence

from cupdisc.errors import InputError

EVERYONE = "all"


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def dataset_of(rater: str) -> str:
    return rater.partition("/")[0]


def own_name(rater: str) -> str:
    return rater.partition("/")[2]


def shown_names(raters: Sequence[str]) -> list[str]:
    """`dataset/rater` where there are several data sets, and otherwise the rater alone."""
    several = len({dataset_of(rater) for rater in raters}) > 1
    return [rater if several else own_name(rater) for rater in raters]


def members(panel: Sequence[str], raters: Sequence[str]) -> list[str]:
    """The raters that a panel's names stand for, in the order of `raters`."""
    chosen = {rater for name in panel for rater in _members_named(name, raters)}
    return [rater for rater in raters if rater in chosen]


def named(name: str, raters: Sequence[str]) -> list[str]:
    """The raters whose full name, data set or own name this is."""
    whole = [rater for rater in raters if name in (rater, dataset_of(rater))]
    return whole or [rater for rater in raters if own_name(rater) == name]


def _members_named(name: str, raters: Sequence[str]) -> Sequence[str]:
    found = named(name, raters)
    if len(set(map(dataset_of, found))) > 1:
        raise InputError(f"Several raters are named {name!r}. Choose from: {', '.join(found)}.")
    if not found and name != EVERYONE:
        choices = [EVERYONE, *dict.fromkeys(map(dataset_of, raters)), *shown_names(raters)]
        raise InputError(f"No rater or data set is named {name!r}. Choose from: {', '.join(choices)}.")
    return found or raters
