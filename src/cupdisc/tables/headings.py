"""The column that a heading stands for."""

import re
from collections.abc import Sequence

MOST_LISTED = 30
NOT_A_WORD = re.compile(r"[\W_]+")
# Without spaces or punctuation. Where a table has several for one column, the first listed here is taken.
SPELLINGS = {
    "photo": "photo photopath imagepath imgpath filepath photofile imagefile filename imagename photoname file "
    "image img photos picture fundus",
    "rater": "rater raterid ratername grader graderid gradername annotator annotatorid expert reader observer",
    "mask": "mask maskpath maskfile maskfilename segmentation",
    "split": "split datasplit datasetsplit traintest trainvaltest partition subset set",
    "patient": "patient patientid patientno patientnumber patientcode patid ptid participant participantid subject "
    "subjectid subjid person personid pid eid mrn",
    "eye": "eye laterality imagelaterality eyeside side odos l/r r/l leftright",
    "visit": "visit visitdate dateofvisit visitid visitno visitnumber examdate examinationdate studydate photodate "
    "imagedate scandate acquisitiondate capturedate timepoint session date",
    "diagnosis": "diagnosis dx",
    "mm_per_pixel": "mmperpixel mmperpx mmpixel mmpx pixelsizemm pixelspacingmm",
}


def columns_named(headings: Sequence[str], required: Sequence[str] = ()) -> list[str]:
    """Ours where a heading is a usual name for one. Otherwise, the heading in lower case with underscores."""
    columns = ["_".join(heading.lower().split()) for heading in headings]
    places = {
        word: place
        for place, column in enumerate(columns)
        if column not in required
        for word in (column, NOT_A_WORD.sub("", column))
    }
    for name, spellings in SPELLINGS.items():
        if name not in columns and (found := [places[word] for word in spellings.split() if word in places]):
            columns[found[0]] = name
        if "rater" in columns:
            places.pop("date", None)  # Beside a rater, it may be the day of grading.
    return columns


def listed(headings: Sequence[str]) -> str:
    more = len(headings) - MOST_LISTED
    return ", ".join(headings[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
