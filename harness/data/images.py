"""The one image policy: a file's bytes to upright 8-bit RGB. Every back end gets this."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from harness.errors import DataError

MAX_PIXELS = 250_000_000
THUMBNAIL_SIDE = 160
SUFFIXES = frozenset(
    f".{suffix}"
    for family in (
        "jpg jpeg jpe jfif mpo png apng webp avif tif tiff gif bmp",
        "heic heif hif jp2 ppm pgm pbm pnm",
    )
    for suffix in family.split()
)
# Pillow knows more, and hands some of them to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM")
_PNG_METADATA = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(content: bytes) -> Image.Image:
    """The first frame, upright, in RGB, on white, with no metadata."""
    with _opened(content) as image:
        return as_viewed(image)


def size_of(content: bytes) -> tuple[int, int]:
    """The upright width and height."""
    with _opened(content) as image:
        width, height = image.size
        # Pillow gives a TIFF's size upright already, and decodes a whole PNG to look for EXIF.
        if image.format == "TIFF" or (
            image.format == "PNG" and not any(mark in content for mark in _PNG_METADATA)
        ):
            return width, height
        return (height, width) if _orientation(image) >= 5 else (width, height)


def thumbnail(content: bytes) -> bytes:
    with _opened(content) as image:
        image.draft(None, (2 * THUMBNAIL_SIDE, 2 * THUMBNAIL_SIDE))
        small = as_viewed(image)
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.LANCZOS)
    saved = io.BytesIO()
    small.save(saved, "JPEG", quality=80)
    return saved.getvalue()


def as_viewed(image: Image.Image) -> Image.Image:
    """Apply the policy to an open image, which this may change."""
    _scale_transparent_colour(image)
    image.load()
    turn = _TURNS.get(_orientation(image))
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        image = _through_profile(image)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if turn is not None:
        image = image.transpose(turn)
    elif isinstance(image, ImageFile.ImageFile):
        image = image.copy()  # Lets go of the file, its other frames and its EXIF.
    image.info = {}
    return image


@cache
def _register_formats() -> None:
    import pillow_heif

    Image.init()
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    _register_formats()
    # Both are global, and other libraries set them: one would let half a JPEG pass.
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    try:
        formats = [name for name in _FORMATS if name in Image.OPEN]
        image = Image.open(io.BytesIO(content), formats=formats)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise DataError(f"it has more than the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise DataError(_what_it_is(content)) from error
    except MemoryError as error:
        raise DataError("there is not enough memory to decode it") from error
    except Exception as error:  # Decoders raise nearly anything on damaged bytes.
        raise DataError(f"it is damaged or cut short ({str(error).strip()})") from error


def _what_it_is(content: bytes) -> str:
    if not content:
        return "it is empty"
    if content.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull`"
    return "it is not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF or BMP image"


def _orientation(image: Image.Image) -> int:
    # Viewers show a photo with damaged EXIF as it is stored.
    with suppress(SyntaxError, ValueError, TypeError):
        value = int(image.getexif().get(ExifTags.Base.Orientation, 1))
        return value if value in _TURNS else 1
    return 1


def _scale_transparent_colour(image: Image.Image) -> None:
    """Pillow scales a PNG's samples to 8 bits, but not the colour that stands for transparent."""
    tiles = getattr(image, "tile", None)
    if image.format != "PNG" or not tiles or "transparency" not in image.info:
        return
    colour = image.info["transparency"]
    if tiles[0].args == "RGB;16B":
        image.info["transparency"] = tuple(sample >> 8 for sample in colour)
    elif top := {"L;2": 3, "L;4": 15}.get(tiles[0].args):
        image.info["transparency"] = colour * 255 // top if colour <= top else colour


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale grey samples by the range of their type, so that two images stay comparable."""
    stored = np.asarray(image)
    if image.mode == "F":
        white = 1
    else:
        bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        white = 2 ** min(bits, 16) - 1
    if not (stored.min() >= 0 and stored.max() <= white):
        raise ValueError(f"its samples lie outside 0 to {white}; save it with 8 or 16 bits")
    scaled = np.multiply(stored, 255 / white, dtype=np.float32)
    grey = np.rint(scaled, out=scaled).astype(np.uint8)
    if "transparency" in image.info:
        grey[stored == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _through_profile(image: Image.Image) -> Image.Image:
    from PIL import ImageCms

    # Viewers pass over a profile that is damaged or made for another colour space.
    with suppress(ImageCms.PyCMSError):
        profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB") or image
    return image
