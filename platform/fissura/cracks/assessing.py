"""A crack's present state and the reasons for it, from its evidence alone."""

from collections import Counter

from fissura.cracks.evidence import NOTHING_YET, Crack
from fissura.cracks.gauge_trend import assess_gauge
from fissura.cracks.photo_trend import assess_photos
from fissura.cracks.statuses import SINCE_COLUMNS, urgency
from fissura.media import labels
from fissura.store.tables import Row

_FILE_NAMES = {"tap": "tap recordings", "photo": "photos"}
_WORST_COLUMNS = ("peak_width_mm", "last_step", "last_damage")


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
    # That a measured crack shows in a photo or a tap is no news. So findings decide only if they
    # have no width and, where there is a gauge, only if they show something other than a crack.
    measured = [one for one in series if "last_seen" in one]
    sized = {width["sha256"] for width in crack.photo_widths}
    verdicts = [verdict for verdict in crack.verdicts if verdict["sha256"] not in sized]
    if any(one["sensor"] for one in measured):
        verdicts = [v for v in verdicts if v["damaged"] and _is_other_damage(v)]
    found = _assess_verdicts(verdicts)
    row = dict(series[0] if measured else found)
    if verdicts:
        row["status"] = min(row["status"], found["status"], key=urgency)
        series.append(found)
    for pick, columns in ((min, SINCE_COLUMNS), (max, _WORST_COLUMNS)):
        for column in columns:
            row[column] = pick((one[column] for one in series if one.get(column)), default=None)
    if row["over_limit_since"]:
        row["over_warning_since"] = None
    if limit := crack.limit:
        row |= {"limit_mm": limit.critical_mm, "warning_mm": limit.warning_mm}
        row |= {"limit_source": limit.source, "limit_assumed": limit.assumed}
    return row | {
        "structure": crack.structure,
        "crack": crack.crack,
        "reasons": " ".join(reasons) or NOTHING_YET,
        "confirmed": crack.confirmed,
        "simulated": crack.simulated,
    }


def _is_other_damage(verdict: Row) -> bool:
    return not verdict["unfamiliar"] and labels.class_of("photo", verdict["label"]) is None


def _assess_verdicts(verdicts: list[Row]) -> Row:
    judged = [v["damaged"] for v in verdicts if v["damaged"] is not None and not v["unfamiliar"]]
    if any(judged):
        status = "damage_found"
    elif len(judged) < len(verdicts) or any(verdict["too"] for verdict in verdicts):
        status = "unjudged"
    else:
        status = "no_damage" if verdicts else "no_data"
    # Another model's second opinion of an old file is no new damage.
    damaged = [v for v in verdicts if v["damaged"] and v["first_damaged"] and not v["unfamiliar"]]
    found_at = [verdict["time"] or verdict["recorded_at"] for verdict in damaged]
    return {
        "status": status,
        "damage_found_since": min(found_at, default=None),
        "last_damage": max(found_at, default=None),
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
    if verdict["label"] is None:
        return "not scored yet"
    width_mm = labels.width_mm(verdict["label"])
    label = verdict["label"] if width_mm is None else f"estimated at {width_mm:g} mm"
    label += " on review" * bool(verdict["reviewed_by"])
    if verdict["too"] and not verdict["damaged"]:
        return f"{label} (but too {verdict['too']} to show fine cracks)"
    return f"{label}{' (but unlike the training data)' if verdict['unfamiliar'] else ''}"
