"""Places on a surface by which two photos of it are aligned."""

import math

import cv2
import numpy as np
from PIL import Image

from fissura.widths import markers
from fissura.widths.scales import Array
from fissura.widths.surveys import Landmarks, Marker

_MOST, _FEWEST = 1000, 15
_SEARCHED_PX = 1000


def find_landmarks(picture: Image.Image, marker: Marker | None) -> Landmarks | None:
    """None are on the marker, which may be moved."""
    factor = math.ceil(max(picture.size) / _SEARCHED_PX)
    grey = np.asarray(picture.reduce(factor).convert("L"))
    allowed = np.full_like(grey, 255)
    markers.blank(allowed, marker, factor)
    sift = cv2.SIFT.create(contrastThreshold=0.005)
    points = sorted(sift.detect(grey, allowed), key=lambda point: -point.response)[:_MOST]
    if len(points) < _FEWEST:
        return None
    described, looks = sift.compute(grey, points)
    places = (np.array([point.pt for point in described], np.float32) + 0.5) * factor - 0.5
    return Landmarks(places, np.asarray(looks, np.uint8))


def aligning(ours: Landmarks, theirs: Landmarks, reach_px: float) -> Array | None:
    """The homography that takes enough of ours to within `reach_px` of theirs, if there is one."""
    nearest = cv2.BFMatcher().knnMatch(
        ours.looks.astype(np.float32), theirs.looks.astype(np.float32), 2
    )
    # One match for each of theirs, or many could fall on one point and agree with any homography.
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
    if len(pairs) < _FEWEST:
        return None
    source, target = ours.places[list(pairs.values())], theirs.places[list(pairs)]
    matrix, agreeing = cv2.findHomography(source, target, cv2.RANSAC, reach_px)
    return np.asarray(matrix, float) if agreeing.sum() >= _FEWEST else None
