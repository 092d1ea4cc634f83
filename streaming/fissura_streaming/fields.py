"""The fields of owners' messages, a column at a time."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import jmespath
from jmespath.exceptions import JMESPathError

from fissura.errors import FissuraError
from fissura.sheets.numbers import NO_VALUE_CODES
from fissura.store.tables import Row

T = TypeVar("T")

_DIGITS = re.compile(r"\d+(\.\d+)?")
# The units of an epoch time cannot be confused between 1973 and the year 5000.
_LEAST_EPOCH_S = 1e8
_PER_SECOND = (1, 1e3, 1e6, 1e9)
_NO_VALUE = frozenset(NO_VALUE_CODES)

compiled = cache(jmespath.compile)


class Fields:
    """Of some items. `reasons` has, by an item's place, the first thing that was wrong with it."""

    def __init__(self, items: Sequence[Row]) -> None:
        self.reasons: dict[int, str] = {}
        self._items = items

    def column(
        self, what: str, path: str | None, convert: Callable[[Any], T], required: bool = False
    ) -> list[T | None]:
        """`convert` says in its error what the value is not."""
        column: list[T | None] = [None] * len(self._items)
        for place, value in enumerate(look_up(path, self._items) if path else ()):
            try:
                if value is not None and value != "":
                    column[place] = convert(value)
                elif required:
                    self.reasons.setdefault(place, f"no {what} at {path}")
            except FissuraError as error:
                self.reasons.setdefault(place, f"the {what}, {value!r:.40}, {error}")
        return column


def look_up(path: str, items: Sequence[Any]) -> Sequence[Any]:
    """None where the path finds nothing, or meets a value that its functions cannot take."""
    if not all(map(str.isidentifier, names := path.split("."))):
        return [_searched(path, item) for item in items]
    for name in names:  # Most paths are plain, and this is many times as fast.
        items = [item.get(name) if isinstance(item, dict) else None for item in items]
    return items


def _searched(path: str, item: Row) -> Any:
    try:
        return compiled(path).search(item)
    except (JMESPathError, TypeError):
        return None


def as_id(value: Any) -> str:
    if type(value) not in (str, int) or not str(value).isprintable():
        raise FissuraError("is not a text or a whole number")
    return str(value)


def as_number(value: Any) -> float | None:
    """None for a logger's code for no value."""
    try:
        number = float(str(value) if isinstance(value, bool) else value)
    except (TypeError, ValueError, OverflowError):
        raise FissuraError("is not a number") from None
    return None if number in _NO_VALUE else number


def as_time_s(spelling: str | None, zone: str | None, value: Any) -> float:
    if not spelling and (type(value) in (int, float) or _DIGITS.fullmatch(str(value))):
        count = as_number(value) or 0
        for per_s in _PER_SECOND:
            if _LEAST_EPOCH_S <= count / per_s < 1000 * _LEAST_EPOCH_S:
                return count / per_s
    try:
        if spelling:
            value = datetime.strptime(str(value), spelling)  # noqa: DTZ007
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError, re.error):
        raise FissuraError("is not understood: give `time_format` in the mapping") from None
    if not time.tzinfo:
        if not zone:
            raise FissuraError("has no offset: give `zone` in the mapping")
        time = time.replace(tzinfo=ZoneInfo(zone))
        if time.utcoffset() != time.replace(fold=1).utcoffset():
            raise FissuraError(f"is not one moment, since the clocks changed then in {zone}")
    return time.timestamp()
