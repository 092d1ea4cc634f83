"""How much wider a crack is in one photo than in another, at the same spots."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.widths import sizes
from fissura.widths.landmarks import aligning
from fissura.widths.scales import Array, Scale, homography, mapped
from fissura.widths.surveys import Survey

_FEWEST_SPOTS = 30
_LEAST_SHARE = 0.5
_REACH = 0.003  # Of the photo's longer side.
# What differs between two photos of one crack, at 95%: the light, and how pixels fall on it.
_LIGHT_SHARE, _PIXEL_PX = 0.08, 0.15


class View(NamedTuple):
    survey: Survey
    scale: Scale


class Change(NamedTuple):
    mm: float
    uncertainty_mm: float


def own_uncertainty_mm(view: View) -> float:
    """The part of a photo's uncertainty that does not cancel when it is compared with another."""
    places, widths_mm, across = _spots(view)
    return _own(view, places, widths_mm, across, widths_mm >= np.median(widths_mm))


def compare(earlier: View, later: View) -> Change | None:
    """The mean change over the wider half of the spots in both. None if the photos do not align."""
    before, after = _spots(earlier), _spots(later)
    reach_px = _REACH * max(earlier.survey.size) + 3 + np.median(before[1] / before[2]) / 2
    for onto in (
        _by_landmarks(later.survey, earlier.survey),
        _by_marker(later.survey, earlier.survey),
    ):
        if onto is None:
            continue
        places = mapped(onto, after[0])
        apart_px, twins = KDTree(before[0]).query(places)
        same = apart_px < reach_px
        in_view = ((places >= 0) & (places < earlier.survey.size)).all(axis=1)
        # A marker that was put back in another place aligns only a crossing or two.
        if same.sum() < max(_FEWEST_SPOTS, _LEAST_SHARE * min(in_view.sum(), len(before[0]))):
            continue
        was, now = before[1][twins], after[1]
        # By both, or the noise of one would be taken for a change.
        chosen = same & (was + now >= np.median((was + now)[same]))
        changes = (now - was)[chosen]
        changes = changes.clip(*np.percentile(changes, [5, 95]))
        scatter_mm = 2 * changes.std() / np.sqrt(max(len(changes) / 15, 1))
        return Change(
            float(changes.mean()), float(np.hypot(scatter_mm, _own(later, *after, chosen)))
        )
    return None


def _spots(view: View) -> tuple[Array, Array, Array]:
    """Their places, their widths in mm, and the mm that a pixel across each is."""
    traces = view.survey.traces
    across = np.concatenate([sizes.in_mm(trace, view.scale)[0] for trace in traces])
    widths_px = np.concatenate([trace.widths_px for trace in traces])
    return np.concatenate([trace.places for trace in traces]), widths_px * across, across


def _own(
    view: View, places: Array, widths_mm: Array, across: Array, chosen: NDArray[np.bool_]
) -> float:
    share = np.hypot(_LIGHT_SHARE, view.scale.error(places[chosen].mean(axis=0)))
    pixel_mm = _PIXEL_PX * sizes.poorness(view.survey) * across[chosen].mean()
    return float(np.hypot(share * widths_mm[chosen].mean(), pixel_mm))


def _by_landmarks(survey: Survey, onto: Survey) -> Array | None:
    if survey.landmarks and onto.landmarks:
        return aligning(survey.landmarks, onto.landmarks, _REACH * max(onto.size))
    return None


def _by_marker(survey: Survey, onto: Survey) -> Array | None:
    if survey.marker and onto.marker and survey.marker.id == onto.marker.id:
        return homography(survey.marker.corners, onto.marker.corners)
    return None
