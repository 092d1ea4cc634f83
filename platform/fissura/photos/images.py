"""A photo's bytes as an upright 8-bit RGB picture."""

import io
import struct
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from fissura.errors import FissuraError

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".bmp"})
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP")
_SMALLEST_PX = 32
_LONGEST_PX = 32_000  # OpenCV addresses pixels in 16 bits.
MOST_PIXELS = 250_000_000
_TOO_LARGE = (
    f"the photo is over the limit of {MOST_PIXELS // 10**6} megapixels, or of {_LONGEST_PX:,} "
    "pixels on a side: cut it into parts"
)
_DAMAGED = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MOST_PIXELS
# Pillow warns of sizes that are then refused here, and of flaws in tags that it passes over.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Photo(NamedTuple):
    picture: Image.Image
    made_at: datetime | None
    position: tuple[float, float] | None  # Latitude and longitude.


def decode(data: bytes) -> Photo:
    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        _check_size(*picture.size)  # So far, only the header has been read.
        made_at, position = _made_at(picture), _position(picture)
        picture.info.pop("exif", None)  # It is read by now. Pillow would fail to rewrite odd tags.
        ImageOps.exif_transpose(picture, in_place=True)
        return Photo(_rgb(picture), made_at, position)
    except UnidentifiedImageError as error:
        raise FissuraError("not a readable photo: damaged or not a picture") from error
    except Image.DecompressionBombError as error:
        raise FissuraError(_TOO_LARGE) from error
    except _DAMAGED as error:
        raise FissuraError(f"not a readable photo: {error}") from error


def _check_size(width_px: int, height_px: int) -> None:
    if width_px * height_px > MOST_PIXELS or max(width_px, height_px) > _LONGEST_PX:
        raise FissuraError(_TOO_LARGE)
    if min(width_px, height_px) < _SMALLEST_PX:
        raise FissuraError(f"the photo is under {_SMALLEST_PX} pixels on a side")


def _rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion clips these to white.
        picture = Image.fromarray(_eight_bits(np.asarray(picture)))
    elif picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # Some programs leave the RGB original's in.
            screen = ImageCms.createProfile("sRGB")
            ink = io.BytesIO(profile)
            picture = ImageCms.profileToProfile(picture, ink, screen, outputMode="RGB") or picture
    elif picture.has_transparency_data:
        return _opaque(picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _eight_bits(levels: NDArray[Any]) -> NDArray[np.uint8]:
    """Cameras with 10 or 12 bits store them in 16, and fractions go up to 1."""
    highest = np.nanmax(levels)
    if levels.dtype.kind == "f" and highest <= 1:
        return np.asarray(np.rint(np.nan_to_num(levels).clip(0) * 255), np.uint8)
    bits = next((bits for bits in (8, 10, 12, 16) if highest < 2**bits), 31)
    return np.asarray(np.nan_to_num(levels).clip(0, 2**bits - 1) // 2 ** (bits - 8), np.uint8)


def _opaque(picture: Image.Image) -> Image.Image:
    """What is cut out is often black underneath, like a gap. It gets the colour of the rest."""
    seen = picture.getchannel("A").point(lambda alpha: 255 if alpha else 0)
    picture = picture.convert("RGB")
    if seen.getextrema() == (0, 255):
        colour = tuple(round(level) for level in ImageStat.Stat(picture, seen).mean)
        picture.paste(colour, mask=ImageOps.invert(seen))
    return picture


def _made_at(picture: Image.Image) -> datetime | None:
    """The EXIF time, read as UTC when the camera gave no offset."""
    exif = picture.getexif().get_ifd(ExifTags.IFD.Exif)
    local = exif.get(ExifTags.Base.DateTimeOriginal)
    offset = str(exif.get(ExifTags.Base.OffsetTimeOriginal, "")).strip(" :\0") or "+00:00"
    if local:
        with suppress(ValueError):  # Cameras with an unset clock write zeros or blanks.
            return datetime.strptime(f"{local}{offset}", "%Y:%m:%d %H:%M:%S%z").astimezone(UTC)
    return None


def _position(picture: Image.Image) -> tuple[float, float] | None:
    gps, tags = picture.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
    with suppress(KeyError, TypeError, ValueError):  # Phones without a fix write zeros or nothing.
        north, east = (
            float(np.array(gps[tag], float) @ [1, 1 / 60, 1 / 3600])
            * (-1 if gps[side][:1] in "SW" else 1)
            for tag, side in (
                (tags.GPSLatitude, tags.GPSLatitudeRef),
                (tags.GPSLongitude, tags.GPSLongitudeRef),
            )
        )
        if abs(north) <= 90 and abs(east) <= 180 and (north or east):
            return north, east
    return None
