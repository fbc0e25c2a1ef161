"""CVAT for images 1.1: one XML file, bare or in the zip that CVAT hands out."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cupdisc.datasets.annotations.shapes import Annotated, Paint, Polygon, Shape, box_at
from cupdisc.datasets.grading import Patch
from cupdisc.errors import InputError
from cupdisc.files import replacing
from cupdisc.geometry import Floats, ellipse


def read(path: Path, xml: bytes) -> list[Annotated]:
    if re.search(b"<!(DOCTYPE|ENTITY)", xml.replace(b"\0", b"")):  # Entities can expand without end.
        raise ValueError("it declares entities, which CVAT never does")
    root = ElementTree.fromstring(xml)
    if root.tag != "annotations":
        raise ValueError(f"it holds <{root.tag}>, and not CVAT's <annotations>")
    if root.find("track") is not None:
        raise InputError(f'{path}: is in "CVAT for video", which names no photos. Export it as "CVAT for images".')
    job = root.findtext("meta/job/assignee/username")
    tasks = {task.findtext("id"): task.findtext("assignee/username") for task in root.iterfind("meta/project/tasks/*")}
    found, first_task = [], dict[tuple[str | None, str], str | None]()
    for image in root.iter("image"):
        name, subset, task = image.attrib["name"], image.get("subset"), image.get("task_id")
        first_task.setdefault((subset, name), task)
        # A project's export numbers a name that an earlier task has used: a.jpg, a_1.jpg, a_2.jpg.
        plain = re.sub(r"_[1-9]\d*(\.\w+)$", r"\1", name)
        found.append(
            Annotated(
                path,
                name,
                [
                    Shape(shape.attrib["label"], _paint(shape.tag, shape.attrib))
                    for shape in image
                    if shape.tag != "tag"
                ],
                (int(image.attrib["height"]), int(image.attrib["width"])),
                job or tasks.get(task) or "",
                [tag.attrib["label"] for tag in image.iterfind("tag")],
                other_name=plain if plain != name and first_task.get((subset, plain), task) != task else "",
                if_both="A project's export renames photos that are in several tasks: export each job instead.",
            )
        )
    return found


def _paint(kind: str, shape: dict[str, str]) -> Paint | None:
    def brush(height: int, width: int) -> Patch:
        top, left, rows, columns = (int(float(shape[key])) for key in ("top", "left", "height", "width"))
        window, runs = box_at(top, left, rows, columns, height, width), [int(run) for run in shape["rle"].split(",")]
        if sum(runs) != rows * columns:
            raise ValueError("a brush mask does not fill its box")
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(rows, columns), window

    match kind:
        case "polygon" | "polyline":
            return Polygon(re.split("[,;]", shape["points"]))
        case "ellipse":
            x, y, across, down = (float(shape[key]) for key in ("cx", "cy", "rx", "ry"))
            return Polygon(ellipse(x, y, across, down, float(shape.get("rotation", 0))))
        case "mask":
            return brush
    return None


def write(path: Path, photos: Iterable[tuple[str, tuple[int, int], Sequence[tuple[str, Floats]]]]) -> None:
    root = ElementTree.Element("annotations")
    ElementTree.SubElement(root, "version").text = "1.1"
    for index, (name, (height, width), polygons) in enumerate(photos, 1):
        # CVAT takes the id for a frame's number when it does not know the name. No frame has one below zero.
        image = ElementTree.SubElement(root, "image", id=str(-index), name=name, width=str(width), height=str(height))
        for depth, (label, points) in enumerate(polygons):
            corners = ";".join(f"{x:.2f},{y:.2f}" for x, y in points)
            ElementTree.SubElement(image, "polygon", label=label, occluded="0", points=corners, z_order=str(depth))
    ElementTree.indent(root)
    with replacing(path) as temporary:
        ElementTree.ElementTree(root).write(temporary, "utf-8", xml_declaration=True)
