"""A photo's bytes as an upright 8-bit RGB picture."""

import io
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from fissura.errors import FissuraError

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".bmp"})
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP")
_SMALLEST_PX = 32
_LONGEST_PX = 32_000  # OpenCV addresses pixels in 16 bits.

pi_heif.register_heif_opener()


class Photo(NamedTuple):
    picture: Image.Image
    made_at: datetime | None
    position: tuple[float, float] | None  # Latitude and longitude.


def decode(data: bytes) -> Photo:
    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        made_at, position = _made_at(picture), _position(picture)
        ImageOps.exif_transpose(picture, in_place=True)
    except UnidentifiedImageError as error:
        raise FissuraError("not a readable photo: damaged or not a picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise FissuraError(f"not a readable photo: {error}") from error
    if min(picture.size) < _SMALLEST_PX:
        raise FissuraError(f"the photo is under {_SMALLEST_PX} pixels on a side")
    if max(picture.size) > _LONGEST_PX:
        raise FissuraError(f"the photo is over {_LONGEST_PX:,} pixels on a side")
    if picture.mode.startswith("I;16"):  # Pillow's own conversion clips these to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return Photo(picture if picture.mode == "RGB" else picture.convert("RGB"), made_at, position)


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
