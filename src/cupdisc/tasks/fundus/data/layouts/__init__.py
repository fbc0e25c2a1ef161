"""Data sets as they are downloaded, a file each. A reader gives no records for a folder that is not its own."""

from cupdisc.datasets.labelling import Layout
from cupdisc.tasks.fundus.data.layouts import chaksu, drishti, mrnet, papila, refuge, riga, riga_plus

LAYOUTS: dict[str, Layout] = {
    "MRNet's RIGA": mrnet.read,
    "RIGA+": riga_plus.read,
    "RIGA as released": riga.read,
    "REFUGE with seven raters": refuge.read_seven_raters,
    "REFUGE": refuge.read_merged,
    "DRISHTI-GS": drishti.read,
    "PAPILA": papila.read,
    "Chaksu": chaksu.read,
}
