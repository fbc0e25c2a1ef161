import base64
import io
import itertools
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import roifile
import SimpleITK as sitk
from PIL import Image
from pycocotools import mask as coco_mask

import cupdisc
from helpers import CUP, DISC, HEIGHT, WIDTH, assert_drawn, converted, corners, labels, oval, photo, rows, write

BOX = (slice(39, 75), slice(52, 80))  # Around the cup.


def as_json(path, content):
    return write(path, json.dumps(content))


def runs(values):
    """Lengths of runs, background first."""
    return [0] * bool(values[0]) + [len(list(run)) for _, run in itertools.groupby(values)]


def labelme_file(path, *shapes):
    content = {"imagePath": "..\\photos\\eye.jpg", "imageHeight": HEIGHT, "imageWidth": WIDTH, "shapes": shapes}
    return as_json(path / "eye.json", content).parent


def polygon(label, shape):
    return {"label": label, "shape_type": "polygon", "points": corners(*shape).tolist()}


def labelme(path):
    buffer = io.BytesIO()
    Image.fromarray(oval(*CUP)[BOX].astype(np.uint8)).save(buffer, "PNG")
    brush = {
        "label": "Cup",
        "shape_type": "mask",
        "points": [[52.7, 39.2], [79.9, 74.5]],
        "mask": base64.b64encode(buffer.getvalue()).decode(),
    }
    return labelme_file(
        path, brush, polygon("optic_disc", DISC), {"label": "fovea", "shape_type": "point", "points": [[3, 3]]}
    )


def cvat(path):
    rle = ", ".join(map(str, runs(oval(*CUP)[BOX].ravel())))
    xml = f"""<annotations><meta><job><assignee><username>ann</username></assignee></job></meta>
    <image id="0" name="study/eye.jpg" width="{WIDTH}" height="{HEIGHT}">
      <mask label="cup" rle="{rle}" left="52" top="39" width="28" height="36"/>
      <ellipse label="disc" cx="70" cy="55" rx="36" ry="30" rotation="90.0"/></image>
    <image id="1" name="other.jpg" width="{WIDTH}" height="{HEIGHT}"/></annotations>"""
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        archive.writestr("annotations.xml", xml)
    return path.with_suffix(".zip")


def brush_bytes(mask):
    values = np.repeat(255 * mask.ravel(), 4).tolist()
    bits = f"{len(values):032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    bits += f"000{3:03b}" + "".join(f"{value:08b}" for value in values[:4])
    bits += "".join(f"111{len(list(run)) - 1:016b}{value:08b}" for value, run in itertools.groupby(values[4:]))
    return [int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8)]


def studio_annotation(who, **more):
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    disc = {
        "x": 7000 / WIDTH,
        "y": 5500 / HEIGHT,
        "radiusX": 3000 / WIDTH,
        "radiusY": 3600 / HEIGHT,
        "ellipselabels": ["Disc"],
    }
    cup = {"rle": brush_bytes(oval(*CUP)), "brushlabels": ["Cup"]}
    if who == 2:
        cup = {"points": (100 * corners(*CUP) / (WIDTH, HEIGHT)).tolist(), "polygonlabels": ["Cup"]}
    return {
        "completed_by": who,
        "result": [size | {"type": list(value)[-1], "value": value} for value in (disc, cup)],
    } | more


def label_studio(path, *others):
    annotations = [
        studio_annotation({"id": 1, "email": "a@example.org"}),
        studio_annotation(3, was_cancelled=True),
        *others,
    ]
    return as_json(
        path.with_suffix(".json"), [{"data": {"img": "/data/upload/1/42d46c4c-eye.jpg"}, "annotations": annotations}]
    )


def coco_file(path, disc, cup):
    content = {
        "images": [{"id": 5, "file_name": "eye.jpg", "height": HEIGHT, "width": WIDTH}],
        "categories": [{"id": 1, "name": "cup"}, {"id": 2, "name": "disc"}],
        "annotations": [{"image_id": 5, "category_id": k, "segmentation": shape} for k, shape in ((1, cup), (2, disc))],
    }
    return as_json(path.with_suffix(".json"), content)


def coco(path):
    packed = coco_mask.encode(np.asfortranarray(oval(*CUP), np.uint8))
    return coco_file(path, [corners(*DISC).ravel().tolist()], packed | {"counts": packed["counts"].decode()})


def coco_plain_runs(path):
    return coco_file(
        path, *({"size": [HEIGHT, WIDTH], "counts": runs(oval(*shape).T.ravel())} for shape in (DISC, CUP))
    )


def imagej(path):
    disc = roifile.ImagejRoi(roitype=roifile.ROI_TYPE.OVAL, left=40, right=100, top=19, bottom=91, name="0055-0070")
    path.mkdir()
    roifile.roiwrite(path / "eye_RoiSet.zip", [roifile.ImagejRoi.frompoints(corners(*CUP), name="0057-0066"), disc])
    return path


def imagej_files(path):
    path.mkdir()
    for name, shape in (("disc", DISC), ("cup", CUP)):
        roifile.ImagejRoi.frompoints(corners(*shape)).tofile(path / f"eye_{name}.roi")
    return path


def nifti(path):
    path.mkdir()
    sitk.WriteImage(sitk.GetImageFromArray(labels()[None]), path / "eye.nii.gz")
    return path


@pytest.fixture
def convert(tmp_path):
    photo(tmp_path / "photos/eye.jpg"), photo(tmp_path / "photos/other.jpg")
    return lambda *raters, **options: cupdisc.convert(
        None, tmp_path / "out", raters=raters, photos=tmp_path / "photos", **options
    )


@pytest.mark.parametrize("export", [labelme, cvat, label_studio, coco, coco_plain_runs, imagej, imagej_files, nifti])
def test_each_tools_export_gives_the_drawn_outlines(convert, tmp_path, export):
    found = converted(convert(("ann", export(tmp_path / "export"))))
    assert list(found) == [("eye", "ann")]
    assert_drawn(found["eye", "ann"])


def test_several_exports_and_a_table_of_patients_make_one_manifest(convert, tmp_path):
    table = write(tmp_path / "patients.csv", "Image;Patient ID;Eye\neye.jpg;007;OS\n")
    studio = label_studio(tmp_path / "b", studio_annotation(2))
    manifest = convert(("", cvat(tmp_path / "a")), ("", studio), ("bo", coco(tmp_path / "c")), patients=table)
    assert [(row["rater"], row["patient"], row["eye"]) for row in rows(manifest)] == [
        (name, "007", "left") for name in ("ann", "1", "2", "bo")
    ]
    assert_drawn(converted(manifest)["eye", "2"])


def test_a_labelme_circle_is_its_centre_and_a_point_on_its_edge(convert, tmp_path):
    export = labelme_file(
        tmp_path / "a", polygon("disc", DISC), {"label": "cup", "shape_type": "circle", "points": [[66, 57], [75, 69]]}
    )
    assert_drawn(converted(convert(("ann", export)))["eye", "ann"], cup=(66, 57, 15, 15))


def test_unknown_labels_and_a_missing_cup_each_need_a_choice(convert, tmp_path):
    export = ("ann", labelme_file(tmp_path / "a", polygon("Papille", DISC)))
    with pytest.raises(cupdisc.InputError, match=r"Papille.*--disc-label"):
        convert(export)
    with pytest.raises(cupdisc.InputError, match="--missing-cup"):
        convert(export, disc_label="papille")
    assert rows(convert(export, disc_label="papille", missing_cup="ungraded"))[0]["cup"] == "ungraded"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"shapes": ['),
        ("a.json", '{"something": "else"}'),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>'),
        ("a.xml", "<annotations><image"),
        ("a.zip", "no zip"),
        ("eye.roi", "no roi"),
    ],
)
def test_a_damaged_export_is_named(convert, tmp_path, name, text):
    with pytest.raises(cupdisc.InputError, match=name):
        convert(("ann", write(tmp_path / name, text)))


@pytest.mark.parametrize(("tool", "written"), [("labelme", "ann"), ("cvat", "ann.xml")])
def test_outlines_go_out_for_correction_and_come_back(convert, tmp_path, tool, written):
    cupdisc.convert(convert(("ann", nifti(tmp_path / "a"))), tmp_path / "tool", to=tool)
    assert_drawn(converted(convert(("bo", tmp_path / "tool" / written), overwrite=True))["eye", "bo"])


def labelme_of(path, photo_name, cup=CUP):
    return as_json(path, {"imagePath": photo_name, "shapes": [polygon("disc", DISC), polygon("cup", cup)]})


def graded(manifest):
    return [(row["photo"].removeprefix("../photos/"), row["rater"]) for row in rows(manifest)]


@pytest.mark.parametrize("folder", ["photos", "mirror"])
def test_a_labelme_file_belongs_to_the_photo_of_its_own_folder(convert, tmp_path, folder):
    cups = {"p1": CUP, "p2": (70, 55, 9, 9)}
    for patient, cup in cups.items():
        photo(tmp_path / f"photos/{patient}/od.jpg"), labelme_of(tmp_path / folder / patient / "od.json", "od.jpg", cup)
    manifest = convert(("ann", tmp_path / folder))
    for row, (patient, cup) in zip(rows(manifest), cups.items(), strict=True):
        assert row["photo"] == f"../photos/{patient}/od.jpg"
        assert_drawn(np.asarray(Image.open(manifest.parent / row["mask"])), cup=cup)


def test_a_renamed_labelme_file_follows_its_name_unless_that_is_in_doubt(convert, tmp_path):
    with pytest.raises(cupdisc.InputError, match="imagePath"):
        convert(("ann", labelme_of(tmp_path / "a/eye.json", "other.jpg")))
    assert graded(convert(("ann", labelme_of(tmp_path / "b/eye.json", "IMG_7.jpg")))) == [("eye.jpg", "ann")]


def test_label_studio_draws_on_the_photo_that_to_name_says(convert, tmp_path):
    def export(to_name):
        items = [item | {"to_name": to_name} for item in studio_annotation(2)["result"]]
        items.append({"type": "choices", "to_name": to_name, "value": {"choices": ["OD"]}})
        data = {"first": "/data/upload/1/0a1b2c3d-other.jpg", "second": "/data/local-files/?d=study/eye.jpg"}
        return "ann", as_json(tmp_path / "a.json", [{"data": data, "annotations": [{"result": items}]}])

    with pytest.raises(cupdisc.InputError, match="several photos"):
        convert(export("picture"))
    manifest = convert(export("second"))
    assert graded(manifest) == [("eye.jpg", "ann")] and rows(manifest)[0]["eye"] == "right"
    assert_drawn(converted(manifest)["eye", "ann"])


def cvat_image(name, task=1, more=""):
    shapes = "".join(
        f'<ellipse label="{label}" cx="{x}" cy="{y}" rx="{across}" ry="{down}"/>'
        for label, (x, y, across, down) in (("disc", DISC), ("cup", CUP))
    )
    return f'<image name="{name}" task_id="{task}" width="{WIDTH}" height="{HEIGHT}">{shapes}{more}</image>'


def test_a_cvat_projects_tasks_are_their_assignees(convert, tmp_path):
    tasks = "".join(
        f"<task><id>{k}</id><assignee><username>{who}</username></assignee></task>" for k, who in enumerate("ab")
    )
    images = cvat_image("eye.jpg", 0) + cvat_image("eye_1.jpg", 1)
    export = write(
        tmp_path / "p.xml", f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{images}</annotations>"
    )
    assert graded(convert(("", export))) == [("eye.jpg", "a"), ("eye.jpg", "b")]
    with pytest.raises(cupdisc.InputError, match="2 raters"):
        convert(("ann", export))
    photo(tmp_path / "photos/eye_1.jpg")
    with pytest.raises(cupdisc.InputError, match="export each job"):
        convert(("", export))


def test_lines_markers_and_tags_beside_the_outlines_are_passed_over(convert, tmp_path):
    more = '<polyline label="axis" points="1,2;3,4"/><points label="disc" points="70,55"/><tag label="OD"/>'
    export = write(tmp_path / "a.xml", f"<annotations>{cvat_image('eye.jpg', more=more)}</annotations>")
    assert_drawn(converted(convert(("ann", export)))["eye", "ann"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bo.xml", '<annotations><track label="disc"><polygon frame="0"/></track></annotations>', "CVAT for images"),
        ("bo.xml", "<annotation><filename>eye.jpg</filename></annotation>", "not CVAT's"),
        ("bo.xml", '<annotations><image name="eye.jpg" width="1" height="1"/></annotations>', "no outline"),
        ("bo.json", "[]", "holds no"),
        ("bo.json", "null", "damaged"),
        ("eye.json", json.dumps({"imagePath": None, "shapes": [polygon(None, DISC)]}), "no shape is labelled"),
        ("eye.json", json.dumps({"shapes": [polygon("disc", DISC), polygon(None, CUP)]}), "no label"),
        ("eye.json", json.dumps({"shapes": [polygon(1, DISC), polygon(2, CUP)]}), "--disc-label"),
    ],
)
def test_a_rater_or_a_shape_that_cannot_be_read_is_never_dropped(convert, tmp_path, name, text, cause):
    with pytest.raises(cupdisc.InputError, match=f"{name}.*{cause}"):
        convert(("ann", coco(tmp_path / "a")), ("bo", write(tmp_path / name, text)), missing_cup="none")


def test_settings_beside_masks_do_not_hide_them(convert, tmp_path):
    as_json(nifti(tmp_path / "a") / "dataset.json", {"labels": {"background": 0}})
    assert graded(convert(("ann", tmp_path / "a"))) == [("eye.jpg", "ann")]


def test_cvat_cannot_take_our_ids_for_frame_numbers(convert, tmp_path):
    export = write(tmp_path / "a.xml", f"<annotations>{cvat_image('eye.jpg')}{cvat_image('other.jpg')}</annotations>")
    written = cupdisc.convert(convert(("ann", export)), tmp_path / "tool", to="cvat") / "ann.xml"
    ids = {int(image.get("id")) for image in ElementTree.parse(written).iter("image")}
    assert len(ids) == 2 and max(ids) < 0
