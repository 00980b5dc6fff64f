import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, ImageOps

from harness.data.images import decode, size_of, thumbnail
from harness.errors import DataError
from tests.data.making import encoded, noise, write

pillow_heif.register_heif_opener()
FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "HEIF"]


PHOTO = noise(0, (3, 2)).resize((48, 32), Image.Resampling.BICUBIC)


def pixels(content):
    return np.asarray(decode(content)).astype(int)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def raw_png(width, height, depth, colour_type, rows, **extra):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = {"IHDR": header, **extra, "IDAT": zlib.compress(rows, 1), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
        for name, body in chunks.items()
        if (named := name.encode() + body)
    )


WHOLE = [encoded(PHOTO, format) for format in FORMATS]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_opens(format):
    assert np.abs(pixels(encoded(PHOTO, format, quality=95)) - PHOTO).mean() < 6


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_matches_pillow(orientation):
    content = encoded(PHOTO, "JPEG", exif=turned(orientation))
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    assert np.array_equal(pixels(content), upright)
    assert size_of(content) == upright.size


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
def test_orientation_6_gives_the_upright_twin_once(format):
    sideways = PHOTO.transpose(Image.Transpose.ROTATE_90)
    quality = {} if format == "TIFF" else {"quality": 95}
    content = encoded(sideways, format, exif=turned(6), **quality)
    assert size_of(content) == PHOTO.size
    assert np.abs(np.asarray(ImageOps.exif_transpose(decode(content)), int) - PHOTO).mean() < 6


def test_damaged_exif_is_passed_over():
    assert decode(encoded(PHOTO, "JPEG", exif=b"Exif\0\0nonsense")).size == PHOTO.size


@pytest.mark.parametrize("hidden", [(0, 0, 0), (255, 0, 0)])
def test_transparency_is_composited_on_white(hidden):
    layer = np.array([[(*hidden, 0), (0, 0, 0, 128), (9, 8, 7, 255)]], np.uint8)
    assert pixels(encoded(Image.fromarray(layer))).tolist() == [[[255] * 3, [127] * 3, [9, 8, 7]]]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "extra"),
    [
        (8, 3, b"\1\0", {"PLTE": b"\0\0\0\xff\0\0", "tRNS": b"\xff\0"}),
        (4, 0, b"\x50", {"tRNS": b"\0\5"}),
        (16, 0, b"\x12\x34\0\0", {"tRNS": b"\x12\x34"}),
        (16, 2, b"\x12\x34" * 3 + bytes(6), {"tRNS": b"\x12\x34" * 3}),
    ],
)
def test_a_transparent_colour_is_white(depth, colour_type, row, extra):
    content = raw_png(2, 1, depth, colour_type, b"\0" + row, **extra)
    assert pixels(content).tolist() == [[[255] * 3, [0] * 3]]


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_16_bits_are_scaled(format):
    image = Image.fromarray(np.array([[0, 257, 128 * 257, 65535]], np.uint16))
    assert pixels(encoded(image, format))[0, :, 0].tolist() == [0, 1, 128, 255]


def test_floats_run_from_0_to_1():
    ramp = np.array([[0, 0.2, 1]], np.float32)
    assert pixels(encoded(Image.fromarray(ramp), "TIFF"))[0, :, 0].tolist() == [0, 51, 255]
    with pytest.raises(DataError, match="outside 0 to 1"):
        decode(encoded(Image.fromarray(ramp * 300), "TIFF"))


@pytest.mark.parametrize("profile", [None, b"damaged"])
def test_cmyk(profile):
    red = encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", icc_profile=profile)
    assert np.abs(pixels(red) - (255, 0, 0)).max() < 3


def test_cmyk_goes_through_its_profile():
    """An ICC profile by which any mix without black prints as L* 50, which is 119 in sRGB."""
    ramp = bytes(range(256))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + (np.eye(3) * 65536).astype(">i4").tobytes()
    table += ramp * 4 + bytes([128, 128, 128, 0, 128, 128]) * 8 + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 2 << 24, b"prtrCMYKLab ", b"acsp")
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    red = encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", icc_profile=profile)
    assert np.abs(pixels(red) - 119).max() < 3


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
def test_an_animation_gives_its_first_frame(format):
    red, blue = Image.new("RGB", (8, 8), "red"), Image.new("RGB", (8, 8), "blue")
    content = encoded(red, format, save_all=True, append_images=[blue])
    assert np.abs(pixels(content) - (255, 0, 0)).max() < 5


def test_half_a_jpeg_is_refused_whatever_other_libraries_set(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    content = encoded(noise(0, (64, 64)), "JPEG")
    with pytest.raises(DataError, match="cut short"):
        decode(content[: len(content) // 2])


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(WHOLE), st.floats(0, 0.999), st.integers(1, 255))
def test_any_damage_gives_an_image_or_a_reason(whole, place, flipped):
    content = bytearray(whole)
    content[int(place * len(content))] ^= flipped
    try:
        outcome = decode(bytes(content)).mode
    except DataError as error:
        outcome = str(error)
    assert outcome == "RGB" or outcome.startswith("it ")


def test_a_thumbnail_is_small_upright_and_bare():
    content = encoded(PHOTO.resize((960, 640)), "JPEG", exif=turned(6), comment="secret")
    small = Image.open(io.BytesIO(thumbnail(content)))
    assert (small.format, small.size, dict(small.getexif())) == ("JPEG", (107, 160), {})
    assert b"secret" not in thumbnail(content)


def test_200_megapixels_are_within_the_limit_and_the_header_gives_the_size():
    assert size_of(raw_png(16320, 12240, 8, 2, b"")) == (16320, 12240)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_DATA")
def test_the_pixel_limit_refuses_within_little_memory(tmp_path):
    write(tmp_path, {f"{side}.png": raw_png(side, side, 8, 6, b"") for side in (16_000, 90_000)})
    code = """
import pathlib, resource
from harness.data.images import DataError, decode
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
for path in pathlib.Path().iterdir():
    try: decode(path.read_bytes())
    except DataError as error: print(error)
"""
    command = [sys.executable, "-W", "ignore", "-c", code]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)
    assert printed == "it has more than the limit of 250,000,000 pixels\n" * 2
