"""ImageJ: `.roi` files, or a zip of them, named after the photo."""

from collections.abc import Iterable
from pathlib import Path

from cupdisc.datasets.annotations.shapes import Annotated, Shape, polygon
from cupdisc.errors import require_extra
from cupdisc.geometry import ellipse

UNNAMED = ""  # ImageJ's own names are a ROI's position, such as 0312-0458.


def read(path: Path, photo: str, rois: Iterable[tuple[str, bytes]]) -> list[Annotated]:
    require_extra("formats", f"{path}: reading ImageJ ROIs", "roifile")
    from roifile import ROI_TYPE, ImagejRoi

    shapes = []
    for name, data in rois:
        roi = ImagejRoi.frombytes(data)
        label = name if any(map(str.isalpha, name)) else UNNAMED
        if roi.roitype == ROI_TYPE.OVAL:  # The library would give a coarse polygon.
            fine = (roi.xd, roi.yd, roi.widthd, roi.heightd)
            left, top, width, height = (
                fine if roi.subpixelrect else (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
            )
            shapes.append(Shape(label, polygon(ellipse(left + width / 2, top + height / 2, width / 2, height / 2))))
        elif roi.roitype in (ROI_TYPE.LINE, ROI_TYPE.POINT, ROI_TYPE.ANGLE):
            shapes.append(Shape(label or roi.roitype.name.lower(), None))
        else:
            shapes += [Shape(label, polygon(part)) for part in roi.coordinates(multi=True)]
    return [Annotated(path, photo, shapes)]
