"""A crack's present state and the reasons for it, from its evidence alone."""

from collections import Counter

from fissura.cracks.evidence import Crack
from fissura.cracks.gauge_trend import assess_gauge
from fissura.cracks.photo_trend import assess_photos
from fissura.cracks.statuses import SEVERITIES, urgency
from fissura.media import labels
from fissura.store.tables import Row

_FILE_NAMES = {"tap": "tap recordings", "photo": "photos"}


def assess(crack: Crack, previous: Row | None = None) -> Row:
    """A row of the assessments table. Its figures are those of the crack's most urgent series."""
    series = [assess_gauge(gauge, crack.limit) for gauge in crack.gauges]
    if crack.photo_widths:
        series.append(assess_photos(crack.photo_widths, crack.limit, previous or {}))
    series.sort(key=lambda one: urgency(one["status"]))
    reasons = [
        f"{s['sensor']}: {s['reasons']}" if series[1:] and s["sensor"] else s["reasons"]
        for s in series
    ]
    reasons += _describe_verdicts(crack.verdicts)
    # That a measured crack shows in a photo is no news, so findings decide only where no gauge
    # does, and only those without a width.
    measured = [one for one in series if "last_seen" in one]
    sized = {width["sha256"] for width in crack.photo_widths}
    verdicts = [verdict for verdict in crack.verdicts if verdict["sha256"] not in sized]
    row = series[0] if measured else _assess_verdicts(verdicts)
    if verdicts and not any(one["sensor"] for one in measured):
        row["status"] = min(row["status"], _assess_verdicts(verdicts)["status"], key=urgency)
    for column in (f"{kind}_since" for kind in SEVERITIES):
        row[column] = min((one[column] for one in series if one.get(column)), default=None)
    if row["over_limit_since"]:
        row["over_warning_since"] = None
    if limit := crack.limit:
        row |= {"limit_mm": limit.critical_mm, "warning_mm": limit.warning_mm}
        row |= {"limit_source": limit.source, "limit_assumed": limit.assumed}
    return row | {
        "structure": crack.structure,
        "crack": crack.crack,
        "reasons": " ".join(reasons) or "No readings, taps or photos yet.",
        "confirmed": crack.confirmed,
        "simulated": crack.simulated,
    }


def _assess_verdicts(verdicts: list[Row]) -> Row:
    judged = [v["damaged"] for v in verdicts if v["damaged"] is not None and not v["unfamiliar"]]
    if any(judged):
        status = "damage_found"
    elif len(judged) < len(verdicts) or any(verdict["too"] for verdict in verdicts):
        status = "unjudged"
    else:
        status = "no_damage" if verdicts else "no_data"
    return {
        "status": status,
        "last_seen": max((v["time"] for v in verdicts if v["time"]), default=None),
    }


def _describe_verdicts(verdicts: list[Row]) -> list[str]:
    sentences = []
    for kind, name in _FILE_NAMES.items():
        counts = Counter(_describe_verdict(v) for v in verdicts if v["kind"] == kind)
        if counts:
            found = ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))
            sentences.append(f"{name.capitalize()}: {found}.")
    return sentences


def _describe_verdict(verdict: Row) -> str:
    if verdict["model"] is None:
        return "not scored yet"
    width_mm = labels.width_mm(verdict["label"])
    label = verdict["label"] if width_mm is None else f"estimated at {width_mm:g} mm"
    if verdict["too"] and not verdict["damaged"]:
        return f"{label} (but too {verdict['too']} to show fine cracks)"
    return f"{label}{' (but unlike the training data)' if verdict['unfamiliar'] else ''}"
