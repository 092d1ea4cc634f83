"""Measuring one photo. `inspect`, `ingest`, `score` and the stream all come here."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fissura.models import registry
from fissura.widths import markers
from fissura.widths.outlines import LIKELY, outline
from fissura.widths.quality import blur_and_grey
from fissura.widths.surveys import Landmarks, Marker, Survey, Trace
from fissura.widths.tracing import Grey, trace_cracks

_REDUCTION = 4
_LEAST_REDUCED_PX = 150
_LEAST_GAP_PX = 44
_SUSPECT_SHARE = 0.03
_LANDMARKS = 1000
_LANDMARKS_PX = 1000


def survey(
    picture: Image.Image, tiles: NDArray[np.float64] | None = None, threads: int = 0
) -> tuple[Survey, Grey]:
    """The survey, and the mask of its cracks.

    `tiles` is what the shipped classifier makes of the photo, if that is at hand. No other chooses
    where to look, so that promoting a model never moves a width.
    """
    pixels = np.asarray(picture)
    grey = _grey(pixels)
    marker = markers.find_marker(grey)
    tiles = _classified(picture, threads) if tiles is None else tiles
    gaps: list[Trace] = []
    if min(picture.size) >= _REDUCTION * _LEAST_REDUCED_PX:
        # A crack that fills much of a tile shows better in a smaller copy.
        small = picture.reduce(_REDUCTION)
        afar = _without(
            marker, outline(np.asarray(small), _classified(small, threads), threads), _REDUCTION
        )
        suspect = cv2.resize(
            (afar >= LIKELY).astype(np.float32), tiles.shape[::-1], interpolation=cv2.INTER_AREA
        )
        tiles = np.where(suspect > _SUSPECT_SHARE, 1, tiles)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_LEAST_GAP_PX // _REDUCTION,) * 2)
        thick = np.asarray(cv2.morphologyEx(afar, cv2.MORPH_OPEN, disc), np.uint8)
        gaps, gap_mask = trace_cracks(_grey(np.asarray(small)), thick)
    likely = _without(marker, outline(pixels, tiles, threads))
    if gaps:  # From close up, their edges and the grit in them look like cracks of their own.
        likely[_enlarged(cv2.dilate(gap_mask, np.ones((9, 9), np.uint8)), picture) > 0] = 0
    traces, mask = trace_cracks(grey, likely)
    if gaps:
        mask[_enlarged(gap_mask, picture) > 127] = 255
    traces += [gap.enlarged(_REDUCTION) for gap in gaps]
    return Survey(picture.size, *blur_and_grey(grey, traces), marker, traces), mask


def _without(marker: Marker | None, plane: Grey, reduction: int = 1) -> Grey:
    if marker:
        cv2.fillConvexPoly(plane, markers.paper(marker) // reduction, 0)
    return plane


def _classified(picture: Image.Image, threads: int) -> NDArray[np.float64]:
    bundle = registry.shipped_photo(threads)
    return bundle.tiles(bundle.network.run_picture(picture))


def _grey(pixels: Grey) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def _enlarged(mask: NDArray[Any], picture: Image.Image) -> Grey:
    whole = np.asarray(cv2.resize(mask, None, fx=_REDUCTION, fy=_REDUCTION), np.uint8)
    return whole[: picture.height, : picture.width]


def landmarks(picture: Image.Image, surveyed: Survey) -> Landmarks | None:
    """None are on the marker, which may be moved."""
    factor = -(-max(picture.size) // _LANDMARKS_PX)
    grey = np.asarray(picture.reduce(factor).convert("L"))
    allowed = _without(surveyed.marker, np.full_like(grey, 255), factor)
    sift = cv2.SIFT.create(contrastThreshold=0.005)
    points = sorted(sift.detect(grey, allowed), key=lambda point: -point.response)[:_LANDMARKS]
    if not points:
        return None
    described, looks = sift.compute(grey, points)
    places = (np.array([point.pt for point in described], np.float32) + 0.5) * factor - 0.5
    return Landmarks(places, np.asarray(looks, np.uint8))
