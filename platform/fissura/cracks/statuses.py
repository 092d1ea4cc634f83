"""The states that a crack can be in."""

from datetime import datetime

from fissura.store.tables import ASSESSMENTS, Row

# Most urgent first. What is unknown ranks above what is known to be fine.
STATUSES = {
    "over_limit": "Over its limit",
    "growing": "Growing",
    "step": "Sudden step",
    "over_warning": "Over its warning width",
    "damage_found": "Damage found",
    "sensor_fault": "Sensor fault",
    "no_data": "No data",
    "unjudged": "Not judged",
    "too_early": "Too early to tell",
    "closing": "Closing",
    "stable": "Stable",
    "no_damage": "No damage found",
}

# Each says since when the crack has been in a state that calls for an alert.
SINCE_COLUMNS = [name for name in ASSESSMENTS.columns if name.endswith("_since")]


def urgency(status: str) -> int:
    """0 is the most urgent."""
    return list(STATUSES).index(status)


def as_of(assessment: Row, now: datetime) -> Row:
    """A stored assessment at this moment. A sensor falls silent without anything being written."""
    silent = assessment["no_data_since"]
    if silent is None or silent > now:
        return assessment | {"no_data_since": None}
    return assessment | {
        "status": min(assessment["status"], "no_data", key=urgency),
        "reasons": f"{assessment['reasons']} A reading has been overdue since {silent:%Y-%m-%d}.",
    }
