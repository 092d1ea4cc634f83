"""What no real reading can be, whichever way it comes."""

from datetime import UTC, datetime, timedelta

EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)
LARGEST_OPENING_MM = 10_000

IMPOSSIBLE_TIME = "the time is before 1900 or more than a day in the future"
IMPOSSIBLE_OPENING = "the opening is more than 10 m, which no crack gauge reads"


def latest() -> datetime:
    """A reading from a clock that runs ahead would pass for the latest one until then."""
    return datetime.now(UTC) + timedelta(days=1)
