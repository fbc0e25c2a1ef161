import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
import SimpleITK
import tifffile
from PIL import Image, ImageOps
from pydicom.encaps import encapsulate
from pydicom.pixels import get_decoder

from cupdisc import InputError
from cupdisc.api.predict import EXAMPLE
from cupdisc.errors import NotInstalledError
from cupdisc.images.photo import as_photo
from cupdisc.images.raw import read_raw
from helpers import save

RGB = np.asarray(Image.open(EXAMPLE).resize((240, 200)))


def deep(bits):
    return (RGB / 255 * (2**bits - 1)).round().astype(np.uint16)


def turned(path, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(path, np.rot90(RGB), exif=exif, **options)


def dicom(path, pixels=RGB, colours="RGB", bits=8, **attributes):
    file = pydicom.Dataset()
    file.set_pixel_data(pixels, colours, bits)
    file.SOPClassUID = "1.2.840.10008.5.1.4.1.1.77.1.5.1"
    file.update(attributes)
    file.save_as(path, enforce_file_format=True)
    return path


FORMS = {
    "plain.png": lambda path: save(path, RGB),
    "глаз 眼.PNG": lambda path: save(path, RGB),
    "a.bmp": lambda path: save(path, RGB),
    "a.ppm": lambda path: save(path, RGB),
    "a.webp": lambda path: save(path, RGB, lossless=True),
    "lzw.tif": lambda path: save(path, RGB, compression="tiff_lzw"),
    "alpha.png": lambda path: save(path, Image.fromarray(RGB).convert("RGBA")),
    "cmyk.tif": lambda path: save(path, Image.fromarray(RGB).convert("CMYK")),
    "cmyk.jpg": lambda path: save(path, Image.fromarray(RGB).convert("CMYK"), quality=99),
    "progressive.jpg": lambda path: save(path, RGB, quality=99, progressive=True, subsampling=0),
    "really-a-png.jpg": lambda path: save(path, RGB, format="PNG"),
    "16.png": lambda path: cv2.imwrite(path, deep(16)[..., ::-1]),
    "12.png": lambda path: cv2.imwrite(path, deep(12)[..., ::-1]),
    "12.tif": lambda path: tifffile.imwrite(path, deep(12), photometric="rgb"),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(deep(16), 2, 0), imagej=True, metadata={"axes": "CYX"}
    ),
    "planar16.tif": lambda path: tifffile.imwrite(path, np.moveaxis(deep(16), 2, 0), photometric="rgb", planarconfig=2),
    "float.tif": lambda path: tifffile.imwrite(path, RGB / np.float32(255), photometric="rgb"),
    "turned.jpg": lambda path: turned(path, quality=99, subsampling=0),
    "turned.png": turned,
    "turned.tif": turned,
    "turned.webp": lambda path: turned(path, lossless=True),
    "a.dcm": dicom,
    "12.dcm": lambda path: dicom(path, deep(12), bits=12),
    "ybr.dcm": lambda path: dicom(path, np.asarray(Image.fromarray(RGB).convert("YCbCr")), "YBR_FULL"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pixels(tmp_path, name):
    FORMS[name](tmp_path / name)
    assert np.abs(as_photo(tmp_path / name).pixels.astype(int) - RGB).mean() < 1


@pytest.mark.parametrize(
    "name",
    [
        "plain.png",
        "a.bmp",
        "a.ppm",
        "a.webp",
        "lzw.tif",
        "12.tif",
        "float.tif",
        "progressive.jpg",
        "turned.jpg",
        "a.dcm",
    ],
)
@pytest.mark.parametrize("kept", [0, 0.002, 0.9])
def test_a_truncated_file_is_refused_and_never_padded(tmp_path, name, kept):
    path = tmp_path / name
    FORMS[name](path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        as_photo(path)


def test_a_jpeg_with_stray_bytes_is_still_read(tmp_path):
    data = save(tmp_path / "a.jpg", RGB, quality=99, subsampling=0).read_bytes()
    (tmp_path / "a.jpg").write_bytes(data[:-2] + b"\x01" * 40 + data[-2:])
    assert np.abs(as_photo(tmp_path / "a.jpg").pixels.astype(int) - RGB).mean() < 1


def test_deep_grey_is_scaled_and_not_clipped(tmp_path):
    path = save(tmp_path / "grey.png", deep(12)[..., 0])
    for source in (path, Image.open(path)):
        assert np.abs(as_photo(source).pixels.astype(int) - RGB[..., :1]).max() <= 1


@pytest.mark.parametrize(
    "array",
    [RGB / 255, RGB.astype(float), RGB.astype(int), RGB.transpose(2, 0, 1), np.dstack([RGB, RGB[..., 0]]), deep(16)],
)
def test_arrays_in_any_usual_form_are_understood(array):
    assert (as_photo(array).pixels == RGB).all()


@pytest.mark.parametrize("array", [RGB / 128 - 1, RGB * np.nan, np.stack([RGB, RGB]), RGB[:0], RGB > 9, np.arange(9)])
def test_other_arrays_are_clearly_refused(array):
    with pytest.raises(InputError, match="The array"):
        as_photo(array)


def test_dicom_gives_the_eye_and_the_scale(tmp_path):
    photo = as_photo(dicom(tmp_path / "IM0001", ImageLaterality="L", PixelSpacing=[0.005, 0.007]))
    assert (photo.eye, photo.spacing) == ("left", (0.007, 0.005))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_photo_over_the_limit_is_refused_from_its_header(tmp_path, side):
    data = save(tmp_path / "huge.png", RGB).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "huge.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match="100 megapixels"):
        as_photo(tmp_path / "huge.png")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_jpeg_gives_pillows_pixels_and_is_reduced_however_it_is_turned(tmp_path, orientation, mode):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / "a.jpg", Image.fromarray(RGB).convert(mode), exif=exif)
    upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    assert (as_photo(path).pixels == np.asarray(upright)).all()
    small = as_photo(path, least_side=100)
    assert (small.reduction, small.width, small.height) == (2, *upright.size)
    assert np.abs(small.pixels.astype(int) - upright.reduce(2)).mean() < 1
    assert (small.within((slice(5, 40), slice(10, 90))) == np.asarray(upright)[5:40, 10:90]).all()


@pytest.mark.parametrize(
    "where", [np.s_[90, 90], np.s_[0, 0], np.s_[50:53, 50:53], np.s_[:, 7], np.s_[0], np.s_[::9, ::9]]
)
@pytest.mark.parametrize(
    ("values", "stray"), [(deep(12), 65535), (RGB / 255, 1e6), (RGB / 255, -5), (RGB / 255, np.nan)]
)
def test_stray_pixels_change_no_others(values, stray, where):
    values, sound = values.copy(), np.ones(RGB.shape, bool)
    values[where], sound[where] = stray, False
    assert (as_photo(values).pixels == RGB)[sound].all()


def test_a_tiff_of_several_pictures_is_refused_but_a_thumbnail_is_none(tmp_path):
    for name, second in (("stack.tif", RGB[::-1]), ("thumbnail.tif", RGB[::4, ::4])):
        save(tmp_path / name, RGB, save_all=True, append_images=[Image.fromarray(second)])
    assert (as_photo(tmp_path / "thumbnail.tif").pixels == RGB).all()
    with pytest.raises(InputError, match="several pages"):
        as_photo(tmp_path / "stack.tif")


CT = np.arange(-1000, 1400, 2, dtype=np.int16).reshape(30, 40)
RAW_FORMS = {
    "a.npy": lambda path: np.save(path, CT.astype(">i2")),
    "a.nii.gz": lambda path: SimpleITK.WriteImage(SimpleITK.GetImageFromArray(CT), path),
    "a.tif": lambda path: tifffile.imwrite(path, CT),
    "float.tif": lambda path: save(path, CT.astype(np.float32), compression="tiff_lzw"),
    "a.dcm": lambda path: dicom(
        path, (CT // 2 + 512).astype(np.uint16), "MONOCHROME2", 12, RescaleSlope=2, RescaleIntercept=-1024
    ),
}


@pytest.mark.parametrize("name", RAW_FORMS)
def test_raw_values_keep_their_sign_and_depth(tmp_path, name):
    RAW_FORMS[name](tmp_path / name)
    assert np.array_equal(read_raw(tmp_path / name).values, CT)


def test_a_volume_is_refused_with_advice(tmp_path):
    volume = np.stack([CT] * 9)
    np.save(tmp_path / "a.npy", volume), tifffile.imwrite(tmp_path / "a.tif", volume)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(volume), tmp_path / "a.nii")
    dicom(tmp_path / "a.dcm", volume, "MONOCHROME2", 16)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="slice"):
            read_raw(path)


def test_a_grey_float_tiff_is_a_red_free_photo(tmp_path):
    path = save(tmp_path / "a.tif", RGB[..., 1] / np.float32(255), compression="tiff_lzw")
    assert (as_photo(path).pixels == RGB[..., 1:2]).all()


def test_a_dicom_header_that_miscounts_samples_is_mended_or_named(tmp_path):
    assert (as_photo(dicom(tmp_path / "a.dcm", SamplesPerPixel=1)).pixels == RGB).all()
    with pytest.raises(InputError, match="its header says MONOCHROME2"):
        as_photo(dicom(tmp_path / "b.dcm", SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2"))


def test_a_mirrored_dicom_keeps_its_pixels_and_says_so(tmp_path):
    photo = as_photo(dicom(tmp_path / "a.dcm", PatientOrientation=["R", "F"]))
    assert photo.orientation == "RF" and (photo.pixels == RGB).all()
    assert as_photo(dicom(tmp_path / "b.dcm", PatientOrientation="")).orientation == "LF"


@pytest.mark.skipif(get_decoder(pydicom.uid.JPEGLosslessSV1).is_available, reason="a decoder is installed")
def test_a_dicom_that_cannot_be_decoded_names_its_decoder(tmp_path):
    file = pydicom.dcmread(dicom(tmp_path / "a.dcm"))
    file.file_meta.TransferSyntaxUID, file.PixelData = pydicom.uid.JPEGLosslessSV1, encapsulate([b"\xff\xd8\xff\xd9"])
    file.save_as(tmp_path / "a.dcm")
    with pytest.raises(NotInstalledError, match=r"JPEG Lossless.*python-gdcm.*pylibjpeg-libjpeg"):
        as_photo(tmp_path / "a.dcm")
