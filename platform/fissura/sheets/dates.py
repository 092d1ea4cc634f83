"""Dates like 04.08.21, in the one order that their column allows."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd

from fissura.errors import FissuraError
from fissura.sheets.habits import Habits, Seen

_ORDERS = ("dmy", "mdy", "ymd")
_LONGEST_STEP_S = 12 * 3600


class Dates:
    """Those of one column, a piece at a time."""

    def __init__(self, name: str, order: str | None) -> None:
        if order and order not in _ORDERS:
            raise FissuraError(f"{order!r} is not a date order. Choose from: {', '.join(_ORDERS)}.")
        self._name, self._orders = name, (order,) if order else _ORDERS
        self._habits = Habits()
        self._before = pd.DataFrame()
        self._doubts: dict[tuple[str, str], str] = {}

    def read(
        self, cells: "pd.Series[str]", hours: "pd.Series[pd.Timedelta]", counts: "pd.Series[int]"
    ) -> "pd.Series[pd.Timestamp]":
        """`counts` says how many rows each cell stands for."""
        codes, distinct = pd.factorize(cells)
        parts = pd.Series(distinct).str.split(r"[-/.] ?", expand=True, regex=True)
        dates = pd.DataFrame({order: _dated(parts, order) for order in self._orders})
        dates = dates.take(codes).set_axis(cells.index)
        self._note(dates.assign(hours=hours, rows=counts))
        for one, other in itertools.combinations(self._orders, 2):
            both = dates[[one, other]].dropna()
            for line in both.index[both[one] != both[other]][:1]:
                self._doubts.setdefault(
                    (one, other),
                    f"{self._name}, line {line}: this date could be {both[one][line]:%d %B %Y} or "
                    f"{both[other][line]:%d %B %Y}. Say which with --date-order {one} or {other}.",
                )
        return dates[self._habits.judge(self._likeliest)]

    def misread(self) -> bool:
        """At the end of the column: whether it must be read again."""
        first, *others = self._possible(self._habits.seen)
        for other in others:
            if doubt := self._doubts.get((first, other)):
                raise FissuraError(doubt)
        self._before = pd.DataFrame()
        return self._habits.misread()

    def _note(self, rows: pd.DataFrame) -> None:
        """For each order, how many cells are dates, and the steps in a day and into the next."""
        seen, joined = self._habits.seen, pd.concat([self._before, rows])
        self._before = rows[-1:]
        for order in self._orders:
            seen[order] += int(rows["rows"][rows[order].notna()].sum())
            steps_s = (joined[order] + joined["hours"]).diff().abs().dt.total_seconds().round()
            new_day = joined[order].diff().abs() > pd.Timedelta(0)
            for kind, own in (("day", ~new_day & (steps_s > 0)), ("night", new_day)):
                counts = steps_s[own].clip(upper=3 * _LONGEST_STEP_S).value_counts().items()
                seen.update({(order, kind, step_s): count for step_s, count in counts})

    def _possible(self, seen: Seen) -> list[str]:
        most = max(seen[order] for order in self._orders)
        orders = [order for order in self._orders if seen[order] == most]
        return (orders[1:] and [order for order in orders if _runs_on(seen, order)]) or orders

    def _likeliest(self, seen: Seen) -> str:
        return self._possible(seen)[0]


def _dated(parts: pd.DataFrame, order: str) -> "pd.Series[pd.Timestamp]":
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    text = year + "-" + month + "-" + day
    long, short = (pd.to_datetime(text, format=f"%{y}-%m-%d", errors="coerce") for y in "Yy")
    dates = long.where(year.str.len() == 4, short).dt.as_unit("us")
    return dates.where(dates < pd.Timestamp.now() + pd.Timedelta(days=2))


def _runs_on(seen: Seen, order: str) -> bool:
    """Whether a logger that reads all day goes through most midnights without a break."""
    day, night = (
        Counter({key[2]: count for key, count in seen.items() if key[:2] == (order, kind)})
        for kind in ("day", "night")
    )
    if not day:
        return False
    usual_s = np.quantile([*day], 0.5, weights=[*day.values()], method="inverted_cdf")
    smooth = sum(count for step_s, count in night.items() if step_s <= 2 * usual_s)
    return bool(usual_s <= _LONGEST_STEP_S and 2 * smooth > night.total())
