"""Patients, eyes and visits, as people write them."""

from cupdisc.people.eyes import eye_named
from cupdisc.people.ids import id_named, look_alikes, loosely

__all__ = ["eye_named", "id_named", "look_alikes", "loosely"]
