"""The states that a crack can be in, and the alerts that follow from an assessment."""

from datetime import datetime
from typing import TypedDict

from fissura.store.tables import Row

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

# An alert is open from the time in the assessment's column `<kind>_since`.
SEVERITIES = {
    "over_limit": "critical",
    "growing": "warning",
    "step": "warning",
    "over_warning": "warning",
    "sensor_fault": "warning",
    "no_data": "warning",
    "closing": "info",
}


class Alert(TypedDict):
    structure: str
    crack: str
    kind: str
    severity: str
    since: str
    simulated: bool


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


def alerts_of(assessment: Row) -> list[Alert]:
    """The open alerts of an assessment that `as_of` has brought up to date."""
    return [
        Alert(
            structure=assessment["structure"],
            crack=assessment["crack"],
            kind=kind,
            severity=severity,
            since=since.isoformat(),
            simulated=assessment["simulated"],
        )
        for kind, severity in SEVERITIES.items()
        if (since := assessment[f"{kind}_since"])
    ]
