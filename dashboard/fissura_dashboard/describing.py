"""Assessments, alerts and verdicts in words and small pictures, for the pages and the report."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from fissura.cracks import sparklines
from fissura.lengths import Unit
from fissura.store.tables import Row
from fissura_dashboard import markup

_SPARKLINE_PX = 120, 32
_LEAST_RANGE_MM = 0.15  # A line that filled its box would make noise look like movement.
_RATINGS = ("deck", "superstructure", "substructure", "culvert")


def why(reasons: str, unit: Unit) -> Markup:
    """No line ends in the middle of a date, or between a number and its unit."""
    parts = re.split(rf"(\d{{4}}-\d\d-\d\d|\S*\d {unit.name}\b)", unit.restate(reasons))
    kept = (markup.element("span", "whole", p) if n % 2 else p for n, p in enumerate(parts))
    return markup.joined(kept, "")


def sparkline(assessment: Row, unit: Unit) -> Markup:
    """With the limit, where the width comes near it."""
    if not assessment["sparkline"]:
        return Markup()
    mm, (width, height) = sparklines.decode(assessment["sparkline"]), _SPARKLINE_PX
    limit_mm = assessment["limit_mm"] if assessment["width_mm"] is not None else None
    reach_mm = max(np.ptp(mm), _LEAST_RANGE_MM)
    near = [limit_mm] if limit_mm and -reach_mm < limit_mm - mm.mean() < reach_mm * 1.5 else []
    shown = np.append(mm, near)
    middle_mm = (shown.max() + shown.min()) / 2
    ys = height / 2 - (shown - middle_mm) / max(np.ptp(shown), reach_mm) * (height - 6)
    xs = np.linspace(1, width - 4, len(mm))
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=False))
    limit = f'<path d="M0 {ys[-1]:.1f}H{width}" stroke="#e0483c" stroke-dasharray="3 3"/>'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        f'{limit * len(near)}<polyline points="{points}" fill="none" stroke="#3583d6" '
        f'stroke-width="1.5"/><circle cx="{xs[-1]}" cy="{ys[len(mm) - 1]:.1f}" r="2.5" '
        'fill="#3583d6"/></svg>'
    )
    words = unit.restate(f"From {mm[0]:z.2f} mm to {mm[-1]:z.2f} mm")
    return markup.image(svg.encode(), "svg+xml", words, "sparkline")


def crack_facts(row: Row, unit: Unit) -> Markup:
    """A figure that is not known says so."""

    def noted(figure: object, note: object) -> Markup:
        return markup.joined([figure, markup.quiet(note)])

    stated: dict[str, object] = {"Width": "Not known"}
    if row["width_mm"] is not None:
        stated["Width"] = f"{unit.figure(row['width_mm'])} {unit.name}"
    elif row["movement_mm"] is not None:
        stated["Movement"] = f"{unit.figure(row['movement_mm'])} {unit.name}"
    if row["limit_mm"]:
        source = (row["limit_source"] or "your own") + ", assumed" * row["limit_assumed"]
        source += "; it needs a width" * (row["width_mm"] is None)
        stated["Limit"] = noted(unit.length(row["limit_mm"]), source)
    stated["Growth a year"] = "Too early to tell" if row["trend"] else "Not known"
    if row["rate_mm_per_year"] is not None and row["trend"] != "too_early":
        rate, low, high = (unit.figure(row[f"rate_{n}"]) for n in ("mm_per_year", "low", "high"))
        stated["Growth a year"] = noted(f"{rate} {unit.name}", f"{low} to {high}, at 95%")
    if row["reaches_limit"]:
        first, last = (row[f"reaches_limit_{end}"] for end in ("earliest", "latest"))
        ends = markup.joined([markup.day(first), "to", markup.day(last) if last else "much later"])
        stated["Reaches its limit"] = noted(markup.day(row["reaches_limit"]), ends)
    if seen := row["last_seen"]:
        stated["Last seen"] = noted(markup.day(seen), f"{seen:%H:%M:%S} UTC")
    return markup.facts(stated)


def structure_facts(row: Row) -> Markup:
    named = ("material", "exposure", "standard", "year_built", "condition", "zone", "flag")
    stated = {name.replace("_", " ").capitalize(): row.get(name) for name in named}
    if row.get("latitude") is not None and row.get("longitude") is not None:
        stated["Place"] = f"{row['latitude']:.5f}, {row['longitude']:.5f}"
    stated |= {f"{part.capitalize()} rating": row.get(f"{part}_rating") for part in _RATINGS}
    return markup.element("div", "small", markup.facts(stated))


def alert_state(alert: Mapping[str, Any]) -> Markup:
    if alert["state"] == "resolved":
        return markup.joined(["Resolved", markup.day(alert["resolved_at"])])
    if alert["state"] == "open":
        return markup.joined(["Open since", markup.day(alert["since"])])
    who = f"Acknowledged by {alert['acknowledged_by']} on", markup.day(alert["acknowledged_at"])
    return markup.joined([*who, alert["note"] and markup.element("q", "", alert["note"])])


def is_outlined(photo: Row) -> bool:
    """Not once a person has said that there is no crack."""
    return bool(photo["damaged"] or not photo["reviewed_by"])


def verdict(file: Row, unit: Unit) -> Markup:
    """Who says what of a recording or photo, and how sure they are."""
    said, notes = file["label"] or "Not scored yet", []
    if file["reviewed_by"]:
        notes.append(f"reviewed by {file['reviewed_by']}")
        notes += [f"{file['model']} said {file['model_label']}"] * bool(file["model"])
    elif file["model"]:
        sure = f"{min(file['certainty'], 0.99):.0%} sure, " if "certainty" in file else ""
        notes.append(f"{sure}by {file['model']}")
    notes += ["unlike the training data"] * file["unfamiliar"]
    if file.get("estimated_width_mm") is not None:
        low, high = (file[f"estimated_{end}_mm"] for end in ("low", "high"))
        notes.append(unit.restate(f"estimated at {low:.2f} mm to {high:.2f} mm"))
    if file["width_mm"] is not None and is_outlined(file):
        said += unit.restate(f", {file['width_mm']:.2f} ± {file['uncertainty_mm']:.2f} mm")
    elif file["kind"] == "photo" and file["damaged"]:
        notes.append("its width needs a scale" if file["width_px"] else "no width was measured")
    notes += [f"too {file['too']} for fine cracks"] * bool(file["too"])
    return markup.joined([markup.element("b", "verdict", said), markup.quiet("; ".join(notes))])
