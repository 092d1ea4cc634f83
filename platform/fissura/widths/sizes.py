"""A survey's cracks as lengths and widths, and what the photo is good enough for."""

from dataclasses import dataclass

import numpy as np

from fissura.widths.scales import Array, Scale
from fissura.widths.surveys import Survey, Trace

USUAL_LIMIT_MM = 0.3

_PERCENTILE = 95
_LEAST_LIMIT_PX = 1.5
_ENOUGH_GREY, _CLIPPED_GREY = 70, 250
_UNSCALED_LIMIT_PX = 3.5  # Without a scale, only a photo that is plainly poor gets a warning.


@dataclass(frozen=True)
class Size:
    """Uncertainties are half of a 95% interval. `widest_at` is a spot of that width, as [x, y].

    `direction_deg` is in the upright photo: 0 is level, 45 rises to the right and 90 is vertical.
    """

    length_px: float
    direction_deg: float
    width_px: float
    uncertainty_px: float
    widest_at: list[int]
    length_mm: float | None = None
    width_mm: float | None = None
    uncertainty_mm: float | None = None


def sizes(survey: Survey, scale: Scale | None) -> list[Size]:
    """Widest first."""
    found = [_size(trace, survey, scale) for trace in survey.traces]
    return sorted(found, key=lambda size: -(size.width_mm or size.width_px))


def in_mm(trace: Trace, scale: Scale) -> tuple[Array, Array]:
    """At each spot, the mm that one pixel across the crack is, and the step's length in mm."""
    local = scale.local(trace.places)
    lengths_mm = np.linalg.norm(np.einsum("nij,nj->ni", local, trace.steps), axis=1)
    # A strip's area is its length times its width, from whichever side it is seen.
    areas = np.abs(np.linalg.det(local)) * np.linalg.norm(trace.steps, axis=1)
    return areas / lengths_mm, lengths_mm


def uncertainty_px(width_px: Array, resolved: Array, poorness: float = 1) -> Array:
    """Where a crack's inside does not show, most of the doubt is in how dark that is."""
    return np.asarray(np.hypot(0.4 * poorness, width_px * (0.3 - 0.2 * resolved)))


def finest_px(survey: Survey) -> dict[str, float]:
    """The narrowest limit that the photo can judge, by each way in which it can fall short."""
    return {
        "coarse": _LEAST_LIMIT_PX,
        "blurred": _LEAST_LIMIT_PX * survey.blur_px,
        "dark": _LEAST_LIMIT_PX * _ENOUGH_GREY / max(survey.grey, 1),
        "bright": 4 * _LEAST_LIMIT_PX * (survey.grey > _CLIPPED_GREY),
    }


def poorness(survey: Survey) -> float:
    """1 for a sharp and well-lit photo."""
    return max(finest_px(survey).values()) / _LEAST_LIMIT_PX


def mm_per_px(survey: Survey, scale: Scale, found: list[Size]) -> float:
    """At the widest crack, else at the marker."""
    middle = scale.marker.corners.mean(axis=0) if scale.marker else np.divide(survey.size, 2)
    place = np.array(found[0].widest_at, float) if found else middle
    return float(f"{scale.mm_per_px(place):.4g}")


def shortfalls(survey: Survey, mm_per_px: float | None, limit_mm: float) -> list[str]:
    """Why the photo cannot judge this limit: it is too coarse, blurred, dark or bright."""
    limit_px = limit_mm / mm_per_px if mm_per_px else _UNSCALED_LIMIT_PX
    coarse = limit_px < _LEAST_LIMIT_PX
    # Coarse pixels are no reason to blame the focus or the light as well.
    allowed_px = _UNSCALED_LIMIT_PX if coarse else limit_px
    return ["coarse"] * coarse + [why for why, px in finest_px(survey).items() if px > allowed_px]


def _size(trace: Trace, survey: Survey, scale: Scale | None) -> Size:
    lengths_px = np.linalg.norm(trace.steps, axis=1)
    across, lengths = in_mm(trace, scale) if scale else (np.ones(len(lengths_px)), lengths_px)
    widths = trace.widths_px * across
    width = np.percentile(widths, _PERCENTILE, weights=lengths, method="inverted_cdf")
    spot = int(np.abs(widths - width).argmin())
    width_px = trace.widths_px[spot]
    doubt_px = float(uncertainty_px(width_px, trace.resolved[spot], poorness(survey)))
    # Angles are doubled, so that the way in which a branch was walked does not matter.
    doubled = ((trace.steps[:, 0] - 1j * trace.steps[:, 1]) ** 2 / lengths_px).sum()
    millimetres = {}
    if scale:
        doubt_mm = np.hypot(doubt_px * across[spot], width * scale.error(trace.places[spot]))
        millimetres = {
            "length_mm": round(float(lengths.sum()), 1),
            "width_mm": round(float(width), 3),
            "uncertainty_mm": round(float(doubt_mm), 3),
        }
    return Size(
        length_px=round(trace.length_px, 1),
        direction_deg=round(float(np.angle(doubled, deg=True)) / 2) % 180,
        width_px=round(float(width_px), 2),
        uncertainty_px=round(doubt_px, 2),
        widest_at=np.rint(trace.places[spot]).astype(int).tolist(),
        **millimetres,
    )
