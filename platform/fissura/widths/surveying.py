"""Measuring one photo. `inspect`, `ingest`, `score` and the stream all come here."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fissura.models import registry
from fissura.photos.whole import whole_photo
from fissura.widths import markers
from fissura.widths.outlines import LIKELY, RULED_OUT, outline
from fissura.widths.quality import blur_and_grey
from fissura.widths.surveys import Marker, Survey, Trace
from fissura.widths.tracing import Grey, trace_cracks

Tiles = NDArray[np.float64]

_REDUCTION = 4
_LEAST_REDUCED_PX = 150
_LEAST_GAP_PX = 44
_SUSPECT_SHARE = 0.03
# The length of outline that makes a crack as likely as not. It grows with the photo, as does the
# longest scratch on a sound wall.
_EVEN_ODDS_PX, _MOST_EVEN_ODDS_PX = 48, 500


def survey(
    picture: Image.Image, tiles: Tiles | None = None, threads: int = 0
) -> tuple[Survey, Grey]:
    """The survey, and the mask of its cracks.

    `tiles` is what the shipped classifier makes of the photo, if that is at hand. No other chooses
    where to look, so that promoting a model never moves a width.
    """
    # First, so that its copies of a huge photo are gone before the next are made.
    tiles = _classified(picture, threads) if tiles is None else tiles
    pixels = np.asarray(picture)
    grey = _grey(pixels)
    marker = markers.find_marker(grey)
    suspect = tiles >= RULED_OUT
    gaps: list[Trace] = []
    if min(picture.size) >= _REDUCTION * _LEAST_REDUCED_PX:
        afar, gaps, gap_mask = _from_afar(picture, marker, threads)
        suspect |= _shares(afar >= LIKELY, tiles) > _SUSPECT_SHARE
    likely, cluttered = outline(pixels, suspect, threads)
    markers.blank(likely, marker)
    if gaps:  # From close up, their edges and the grit in them look like cracks of their own.
        likely[_enlarged(cv2.dilate(gap_mask, np.ones((9, 9), np.uint8)), picture) > 0] = 0
    traces, mask = trace_cracks(grey, likely)
    if gaps:
        mask[_enlarged(gap_mask, picture) > 127] = 255
    traces += gaps
    probability = _probability(tiles, cluttered, traces, threads)
    if probability < 0.5:
        traces, mask = [], np.zeros_like(mask)
    return Survey(picture.size, probability, *blur_and_grey(grey, traces), marker, traces), mask


def _from_afar(
    picture: Image.Image, marker: Marker | None, threads: int
) -> tuple[Grey, list[Trace], Grey]:
    """A crack that fills much of a tile shows better in a smaller copy.

    Returns the outline of that copy, the gaps in it, and their mask in it.
    """
    small = picture.reduce(_REDUCTION)
    pixels = np.asarray(small)
    likely = outline(pixels, _classified(small, threads) >= RULED_OUT, threads).likely
    markers.blank(likely, marker, _REDUCTION)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_LEAST_GAP_PX // _REDUCTION,) * 2)
    thick = np.asarray(cv2.morphologyEx(likely, cv2.MORPH_OPEN, disc), np.uint8)
    gaps, mask = trace_cracks(_grey(pixels), thick)
    return likely, [gap.enlarged(_REDUCTION) for gap in gaps], mask


def _probability(
    tiles: Tiles, cluttered: NDArray[np.bool_], traces: list[Trace], threads: int
) -> float:
    """The classifier sees hairlines that are too faint to outline, and misses the widest gaps."""
    if tiles.size == 1:
        return float(tiles.item())
    share = registry.shipped_photo(threads).card.calibration.cracked_share
    assert share
    by_tiles = whole_photo(np.where(cluttered, np.minimum(tiles, RULED_OUT / 2), tiles), share)
    even_px = min(_EVEN_ODDS_PX * tiles.size**0.5, _MOST_EVEN_ODDS_PX)
    odds = (max((trace.length_px for trace in traces), default=0) / even_px) ** 2
    return max(by_tiles, float(odds / (1 + odds)))


def _classified(picture: Image.Image, threads: int) -> Tiles:
    bundle = registry.shipped_photo(threads)
    return bundle.tiles(bundle.network.run_picture(picture))


def _shares(mask: NDArray[np.bool_], tiles: Tiles) -> NDArray[Any]:
    return cv2.resize(mask.astype(np.float32), tiles.shape[::-1], interpolation=cv2.INTER_AREA)


def _grey(pixels: Grey) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def _enlarged(mask: NDArray[Any], picture: Image.Image) -> Grey:
    whole = np.asarray(cv2.resize(mask, None, fx=_REDUCTION, fy=_REDUCTION), np.uint8)
    return whole[: picture.height, : picture.width]
