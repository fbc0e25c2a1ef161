"""Data sets as they are downloaded, a file each. A reader gives no records for a folder that is not its own."""

from collections.abc import Callable

from cupdisc.datasets.layouts import chaksu, drishti, mrnet, papila, predicted, rater_folders, refuge, riga, riga_plus
from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record

LAYOUTS: dict[str, Callable[[Tree], list[Record]]] = {
    "a run of cupdisc predict": predicted.read,
    "MRNet's RIGA": mrnet.read,
    "RIGA+": riga_plus.read,
    "RIGA as released": riga.read,
    "REFUGE with seven raters": refuge.read_seven_raters,
    "REFUGE": refuge.read_merged,
    "DRISHTI-GS": drishti.read,
    "PAPILA": papila.read,
    "Chaksu": chaksu.read,
    "a folder a rater": rater_folders.read,
}
