"""Outlines lie where their tool meant them to, and are noticed when they do not."""

import nibabel
import numpy as np
import pytest
import roifile
from PIL import Image, ImageOps
from scipy.interpolate import CubicSpline
from skimage.draw import polygon2mask

import cupdisc
from helpers import CUP, DISC, HEIGHT, WIDTH, converted, labels, oval, overlap, photo, rows, run, save, write


def read(folder, export="ann"):
    out = cupdisc.convert(None, folder / "out", raters=[("ann", folder / export)], photos=folder / "photos")
    return converted(out)["eye", "ann"]


def tagged(pixels, orientation):
    image = Image.fromarray(pixels)
    image.getexif()[0x0112] = orientation
    return image


def in_imagej(folder, *rois):
    (folder / "ann").mkdir()
    roifile.roiwrite(folder / "ann/eye.zip", rois)


def imagej_oval(name, x, y, across, down):
    box = {"left": x - across, "right": x + across, "top": y - down, "bottom": y + down}
    return roifile.ImagejRoi(roitype=roifile.ROI_TYPE.OVAL, name=name, **box)


def in_nifti(folder, values, affine):
    (folder / "ann").mkdir()
    nibabel.save(nibabel.Nifti1Image(values[..., None], np.array(affine, float)), folder / "ann/eye.nii.gz")


def in_cvat(folder, shapes):
    write(
        folder / "ann.xml",
        f'<annotations><image name="eye.jpg" width="{WIDTH}" height="{HEIGHT}">{shapes}</image></annotations>',
    )


def cvat_mask(label, mask):
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False, append=~mask[-1, -1]))
    runs = ",".join(map(str, np.diff(edges, prepend=0)))
    return f'<mask label="{label}" rle="{runs}" left="0" top="0" width="{WIDTH}" height="{HEIGHT}"/>'


@pytest.mark.parametrize(
    ("tool", "orientation"), [*(("imagej", k) for k in range(1, 9)), ("itk", 3), ("itk", 6), ("old cvat", 8)]
)
def test_outlines_drawn_on_the_stored_photo_turn_with_it(tmp_path, tool, orientation):
    stored = tagged(np.zeros((HEIGHT, WIDTH, 3), np.uint8), orientation)
    save(tmp_path / "photos/eye.jpg", stored, exif=stored.getexif())
    if tool == "imagej":
        in_imagej(tmp_path, imagej_oval("disc", *DISC), imagej_oval("cup", *CUP))
    elif tool == "itk":
        in_nifti(tmp_path, labels().T, np.diag([-1, -1, 1, 1]))
    else:
        in_cvat(tmp_path, cvat_mask("disc", oval(*DISC)) + cvat_mask("cup", oval(*CUP)))
    expected = np.asarray(ImageOps.exif_transpose(tagged(labels(), orientation)))
    assert (read(tmp_path, "ann.xml" if "cvat" in tool else "ann") != expected).sum() < 10


@pytest.mark.parametrize("stored_as", ["LPS", "LAS", "RPS", "RAS", "PLS", "ALS", "PRS", "ARS"])
def test_a_nifti_mask_reoriented_by_nibabel_lies_where_it_did(tmp_path, stored_as):
    photo(tmp_path / "photos/eye.jpg")
    as_itk_writes = nibabel.Nifti1Image(labels().T[..., None], np.diag([-0.26, -0.26, 1, 1]))
    turn = nibabel.orientations.ornt_transform(*map(nibabel.orientations.axcodes2ornt, ("LPS", stored_as)))
    turned = as_itk_writes.as_reoriented(turn)
    in_nifti(tmp_path, np.asarray(turned.dataobj)[..., 0], turned.affine)
    assert (read(tmp_path) == labels()).all()


def test_an_identity_affine_turns_nothing(tmp_path):
    photo(tmp_path / "photos/eye.jpg"), in_nifti(tmp_path, labels().T, np.eye(4))
    assert (read(tmp_path) == labels()).all()


def test_an_imagej_spline_is_the_closed_cubic_through_its_nodes(tmp_path):
    nodes = np.array([[40, 55], [46, 35], [85, 22], [100, 60], [92, 80], [60, 90.0]])
    disc = roifile.ImagejRoi.frompoints(nodes, name="disc")
    disc.roitype, disc.options = roifile.ROI_TYPE.POLYGON, disc.options | roifile.ROI_OPTIONS.SPLINE_FIT
    photo(tmp_path / "photos/eye.jpg"), in_imagej(tmp_path, disc, imagej_oval("cup", *CUP))
    closed = np.vstack([nodes, nodes[0]])
    along = np.cumsum([0, *np.hypot(*np.diff(closed, axis=0).T) ** 0.5])
    curve = CubicSpline(along, closed, bc_type="periodic")(np.linspace(0, along[-1], 500))
    assert overlap(read(tmp_path) > 0, polygon2mask((HEIGHT, WIDTH), curve[:, ::-1] - 0.5)) > 0.998


@pytest.mark.parametrize(
    ("curve", "area"),  # Of the arch above a box: 2/3 of a parabola's own box, and 3/5 of the cubic's controls'.
    [([2, 70, 0, 40, 30], 2 / 3 * 60 * 15), ([3, 100, 0, 40, 0, 40, 30], 3 / 5 * 60 * 30)],
)
def test_an_imagej_shape_may_have_curved_sides(tmp_path, curve, area):
    path = np.float32([0, 40, 30, 1, 40, 90, 1, 100, 90, 1, 100, 30, *curve, 4])
    disc = roifile.ImagejRoi(
        roitype=roifile.ROI_TYPE.RECT, name="disc", multi_coordinates=path, shape_roi_size=len(path)
    )
    photo(tmp_path / "photos/eye.jpg"), in_imagej(tmp_path, disc, imagej_oval("cup", *CUP))
    assert np.count_nonzero(read(tmp_path)) == pytest.approx(60 * 60 + area, abs=15)


@pytest.mark.parametrize("cup", [CUP, (70, 68, 16, 26), (70, 55, 16, 39)], ids=["ring", "crescent", "two crescents"])
def test_a_disc_stored_as_its_rim_holds_the_cup_that_breaks_through(tmp_path, cup):
    photo(tmp_path / "photos/eye.jpg")
    in_cvat(tmp_path, cvat_mask("disc", oval(*DISC) & ~oval(*cup)) + cvat_mask("cup", oval(*cup)))
    assert (read(tmp_path, "ann.xml") == np.where(oval(*cup), 2, oval(*DISC))).all()


def test_a_cup_beside_its_disc_is_still_an_error(tmp_path):
    photo(tmp_path / "photos/eye.jpg")
    in_cvat(tmp_path, cvat_mask("disc", oval(*DISC)) + cvat_mask("cup", oval(113, 55, 14, 18)))
    with pytest.raises(cupdisc.InputError, match="outside its disc"):
        read(tmp_path, "ann.xml")


@pytest.mark.parametrize(("astray", "status"), [(0, 0), (1, 0), (3, 1)])
def test_outlines_far_from_a_sure_disc_warn_and_most_of_a_raters_stop(few_eyes, tmp_path, astray, status):
    lines = ["photo,rater,mask"]
    for index in range(4):
        truth = np.asarray(Image.open(few_eyes.parent / f"truth/eye000{index}.png"))
        middle = np.nonzero(truth)[1].mean()
        shift = np.ptp(np.nonzero(truth)[1]) * (1 if middle < truth.shape[1] / 2 else -1)
        save(tmp_path / f"{index}.png", np.roll(truth, shift * (index < astray), 1))
        lines.append(f"{few_eyes.parent / f'photos/eye000{index}.jpg'},ann,{index}.png")
    manifest = write(tmp_path / "manifest.csv", "\n".join(lines))
    done = run("check", manifest)
    assert (done.stdout.count("Warning:"), done.returncode) == (astray, status)
    if status:
        with pytest.raises(cupdisc.InputError, match="ann: 3 of the 4"):
            cupdisc.convert(manifest, tmp_path / "out")
    else:
        assert len(rows(cupdisc.convert(manifest, tmp_path / "out"))) == 4
