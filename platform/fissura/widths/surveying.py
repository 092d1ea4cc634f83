"""Measuring one photo. `inspect`, `ingest`, `score` and the stream all come here."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fissura.models import registry
from fissura.widths import markers
from fissura.widths.outlines import outline
from fissura.widths.quality import blur_and_grey
from fissura.widths.surveys import Landmarks, Survey
from fissura.widths.tracing import Grey, trace_cracks

_LANDMARKS = 1000
_LANDMARKS_PX = 1000


def survey(
    picture: Image.Image, tiles: NDArray[np.float64] | None = None, threads: int = 0
) -> tuple[Survey, Grey]:
    """The survey, and the mask of its cracks.

    `tiles` is what the shipped classifier makes of the photo, if that is at hand. No other chooses
    where to look, so that promoting a model never moves a width.
    """
    if tiles is None:
        bundle = registry.shipped_photo(threads)
        tiles = bundle.tiles(bundle.network.run_picture(picture))
    pixels = np.asarray(picture)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    marker = markers.find_marker(grey)
    likely = outline(pixels, tiles, threads)
    if marker:
        cv2.fillConvexPoly(likely, markers.paper(marker), 0)
    traces, mask = trace_cracks(grey, likely)
    return Survey(picture.size, *blur_and_grey(grey, traces), marker, traces), mask


def landmarks(picture: Image.Image, surveyed: Survey) -> Landmarks | None:
    """None are on the marker, which may be moved."""
    factor = -(-max(picture.size) // _LANDMARKS_PX)
    grey = np.asarray(picture.reduce(factor).convert("L"))
    allowed = np.full_like(grey, 255)
    if surveyed.marker:
        cv2.fillConvexPoly(allowed, markers.paper(surveyed.marker) // factor, 0)
    sift = cv2.SIFT.create(contrastThreshold=0.005)
    points = sorted(sift.detect(grey, allowed), key=lambda point: -point.response)[:_LANDMARKS]
    if not points:
        return None
    described, looks = sift.compute(grey, points)
    places = (np.array([point.pt for point in described], np.float32) + 0.5) * factor - 0.5
    return Landmarks(places, np.asarray(looks, np.uint8))
