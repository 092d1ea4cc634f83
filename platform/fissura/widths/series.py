"""The photos of one crack, in time order, as rows of the widths table."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from fissura.store.tables import WIDTHS, Row
from fissura.widths import sizes
from fissura.widths.scales import Scale, scale_of
from fissura.widths.surveys import Survey

_MOST_VIEWS = 12


def measured_rows(
    photos: list[Row], load: Callable[[str, str, str], Survey], stored: Mapping[str, Row]
) -> Iterator[Row]:
    """A row follows from its photo and the earlier ones, which its `basis` is a digest of.

    So the order in which they came does not matter, and a row in `stored` need not be made anew.
    `load` gives a survey by dataset, content and model.
    """
    load = lru_cache(maxsize=2 * _MOST_VIEWS + 1)(load)

    def view(photo: Row) -> tuple[Survey, Scale | None]:
        survey = load(photo["dataset"], photo["sha256"], photo["model"])
        return survey, scale_of(survey.marker, photo["mm_per_px"], photo["marker_mm"])

    digest = hashlib.sha256()
    views: dict[str, list[tuple[Row, Row]]] = {}  # Photos of the same spots, by their first.
    for photo in sorted(photos, key=lambda p: (p["time"] or p["measured_at"], p["sha256"])):
        digest.update(repr(sorted(photo.items())).encode())
        row = stored.get(basis := digest.hexdigest()[:32])
        if row is None:
            row = dict.fromkeys(WIDTHS.columns) | photo | _sized(*view(photo)) | {"basis": basis}
            if row["width_mm"] is not None:
                row |= _compared(photo, list(views.values())[-_MOST_VIEWS:], view)
        if row["baseline"]:
            views[row["baseline"]] = [*views.pop(row["baseline"], [])[:1], (photo, row)]
        yield row


def _sized(survey: Survey, scale: Scale | None) -> Row:
    found = sizes.sizes(survey, scale)
    row: Row = {"cracks": len(found), "mm_per_px": None}
    row["status"] = "no_crack" if not found else "measured" if scale else "no_scale"
    if found:
        row |= {
            n: getattr(found[0], n) for n in ("width_px", "length_mm", "width_mm", "uncertainty_mm")
        }
    if scale:
        row["mm_per_px"] = sizes.mm_per_px(survey, scale, found)
        row["limited_by"], px = max(sizes.finest_px(survey).items(), key=lambda item: item[1])
        row["finest_limit_mm"] = round(px * row["mm_per_px"], 4)
    row["too"] = (
        " and ".join(sizes.shortfalls(survey, row["mm_per_px"], sizes.USUAL_LIMIT_MM)) or None
    )
    return row


def _compared(
    photo: Row,
    views: list[list[tuple[Row, Row]]],
    view: Callable[[Row], tuple[Survey, Scale | None]],
) -> Row:
    """With the first photo of the same spots or, if only a later one aligns, through that one."""
    from fissura.widths import comparing  # OpenCV is slow to load, and most refreshes need none.

    def scaled(one: Row) -> comparing.View:
        survey, scale = view(one)
        assert scale
        return comparing.View(survey, scale)

    for photos in reversed(views):
        for earlier, row in photos:
            if change := comparing.compare(scaled(earlier), scaled(photo)):
                through_mm = row["change_uncertainty_mm"] * (row["sha256"] != row["baseline"])
                return {
                    "baseline": row["baseline"],
                    "change_mm": round(row["change_mm"] + change.mm, 4),
                    "change_uncertainty_mm": round(
                        math.hypot(change.uncertainty_mm, through_mm), 4
                    ),
                }
    own_mm = round(comparing.own_uncertainty_mm(scaled(photo)), 4)
    return {"baseline": photo["sha256"], "change_mm": 0.0, "change_uncertainty_mm": own_mm}
