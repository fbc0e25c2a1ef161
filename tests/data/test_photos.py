import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image

from cupdisc import InputError
from cupdisc.api.predict import EXAMPLE
from cupdisc.images.photo import as_photo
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
