"""PNG files of pictures that are nearly all zeros, at a cost that grows only with the rows that are not."""

import struct
import zlib
from functools import lru_cache

import numpy as np

from cupdisc.geometry import Pixels, Window

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER, LAST_BLOCK = b"\x78\x01", b"\x03\x00"
ADLER_MODULUS = 65521
GREY, INDEXED = 0, 3


def sparse_png(values: Pixels, window: Window, shape: tuple[int, int], palette: bytes = b"") -> bytes:
    """A picture of `shape` with `values` in its `window` and zeros elsewhere. It is grey without an RGB `palette`."""
    (height, width), (rows, columns) = shape, window
    bits = next(bits for bits in (1, 2, 4, 8) if len(palette) // 3 <= 2**bits) if palette else 8
    per_byte, used = 8 // bits, np.flatnonzero(values.any(1))
    top, bottom = (int(used[0]), int(used[-1]) + 1) if len(used) else (0, 0)
    start, skipped = divmod(columns.start, per_byte)
    aligned = np.zeros((bottom - top, -(-(skipped + values.shape[1]) // per_byte) * per_byte), np.uint8)
    aligned[:, skipped : skipped + values.shape[1]] = values[top:bottom]
    lines = np.zeros((bottom - top, 1 + -(-width // per_byte)), np.uint8)  # Each starts with its filter: none.
    packed = lines[:, 1 + start : 1 + start + aligned.shape[1] // per_byte]
    for place in range(per_byte):
        packed |= aligned[:, place::per_byte] << (8 - bits * (place + 1))
    before, after = (count * lines.shape[1] for count in (rows.start + top, height - rows.start - bottom))
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, bits, INDEXED if palette else GREY, 0, 0, 0),
        **({b"PLTE": palette} if palette else {}),
        b"IDAT": _zlib_stream(before, lines.tobytes(), after),
        b"IEND": b"",
    }
    return SIGNATURE + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )


def _zlib_stream(zeros_before: int, middle: bytes, zeros_after: int) -> bytes:
    checksum = _past_zeros(zlib.adler32(middle, _past_zeros(1, zeros_before)), zeros_after)
    blocks = (_zeros(zeros_before), _deflated(middle), _zeros(zeros_after))
    return b"".join([ZLIB_HEADER, *blocks, LAST_BLOCK, struct.pack(">I", checksum)])


def _past_zeros(adler: int, count: int) -> int:
    """Zeros leave Adler-32's sum as it is, and add it to the sum of sums."""
    sums, total = divmod(adler, 2**16)
    return (sums + count * total) % ADLER_MODULUS * 2**16 + total


def _zeros(count: int) -> bytes:
    return b"".join(_power_of_zeros(power) for power in range(count.bit_length()) if count >> power & 1)


@lru_cache
def _power_of_zeros(power: int) -> bytes:
    return _deflated(bytes(2**power))


def _deflated(data: bytes) -> bytes:
    """Blocks that end on a byte and refer to nothing before them, so that any can follow any."""
    stream = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return stream.compress(data) + stream.flush(zlib.Z_SYNC_FLUSH)
