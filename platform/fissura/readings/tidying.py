"""A logger file's rows as readings in mm and °C, a piece at a time."""

import json
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.readings import bounds, headers, units
from fissura.readings.columns import Columns
from fissura.readings.layouts import Rows
from fissura.readings.piles import SERIES
from fissura.readings.rejecting import RejectedLines, quoted
from fissura.sheets.habits import Habits
from fissura.sheets.numbers import Marks, Numbers
from fissura.store.tables import TEXT, TIME

# The structure and the sensor, then the count and the first and last time, in microseconds.
Spans = dict[tuple[str, str], tuple[int, int, int]]


class Tidier:
    """`sensors` has the `SERIES` number of each structure and sensor.

    `spans` has, for each gauge's column that was read, where its readings went. `missing` counts
    cells without a value.
    """

    def __init__(
        self,
        name: str,
        stated: headers.Stated,
        gauges: Sequence[headers.Gauge],
        structure: str,
        columns: Columns,
        habits: Habits,
        rejected: RejectedLines,
    ) -> None:
        self.sensors: dict[tuple[str, str], int] = {}
        self.spans: dict[headers.Gauge, Spans] = {}
        self.missing = 0
        self._stated, self._gauges, self._habits = stated, gauges, habits
        self._structure, self._sensor, self._rejected = structure, columns.sensor, rejected
        self._decimal = columns.decimal
        self._several = len({gauge.sensor for gauge in gauges}) > 1
        self._drivers = sorted({headers.find(name, list(stated), d) for d in columns.drivers})

    def tidy(self, rows: Rows) -> pa.Table:
        """A `structure` or `sensor` column in the file wins over what was given."""
        times, (codes, ids) = pa.array(rows.times, TIME), _distinct_ids(rows.ids)
        reasons: dict[int, str] = {}

        @cache  # Gauges may share a temperature or a driver.
        def cause(column: str, unit: str | None) -> pa.Array:
            return pa.array(self._values(rows.cells[column], unit, reasons)[0])

        tables, taken = [], dict[str, NDArray[np.bool_]]()
        for gauge in self._gauges:
            # One gauge that is written out in two units is read once.
            cells, done = rows.cells[gauge.column], taken.get(gauge.sensor, np.False_)
            present = cells.notna().to_numpy() & ~done
            taken[gauge.sensor] = done | present
            if present.any():
                causes = self._causes(gauge, cause)
                cells = cells if present.all() else cells.where(present)
                name, values = self._measured(cells, gauge.unit or "mm", reasons)
                series = self._numbered(gauge, ids)[codes]
                table = pa.table({SERIES: series, "time": times, name: values, **causes})
                tables.append(table.filter(values.is_valid()) if values.null_count else table)
                self._note_spans(gauge, tables[-1])
        self._rejected.add(reasons)
        return pa.concat_tables(tables, promote_options="default") if tables else pa.table({})

    def _values(
        self, cells: "pd.Series[str]", unit: str | None, reasons: dict[int, str]
    ) -> Numbers:
        marks = Marks(self._habits, str(cells.name), unit in units.IN_THOUSANDS, self._decimal)
        values, unreadable = units.read(cells, unit, marks)
        if unreadable.any():
            for line, cell in zip(cells.index[unreadable], cells[unreadable].tolist(), strict=True):
                reasons[line] = f"{quoted(cell)} in {cells.name} is not a number"
        return values, unreadable

    def _measured(
        self, cells: "pd.Series[str]", unit: str, reasons: dict[int, str]
    ) -> tuple[str, pa.Array]:
        """The table's column for a gauge, and its values."""
        values, unreadable = self._values(cells, unit, reasons)
        self.missing += int(values.isna().sum() - cells.isna().sum() - unreadable.sum())
        if unit not in units.MM_PER:
            return "digits", pa.array(values)
        if (too_large := values.abs() > bounds.LARGEST_OPENING_MM).any():
            reasons.update(dict.fromkeys(cells.index[too_large], bounds.IMPOSSIBLE_OPENING))
            values = values.mask(too_large)
        return "opening_mm", pa.array(values)

    def _causes(
        self, gauge: headers.Gauge, read: Callable[[str, str | None], pa.Array]
    ) -> dict[str, pa.Array]:
        causes = {}
        if column := gauge.temperature:
            causes["temperature_c"] = read(
                column, units.temperature_unit(self._stated[column]) or "°C"
            )
        members = [
            pc.binary_join_element_wise(
                json.dumps(driver), read(driver, None).cast(TEXT).fill_null("null"), ": "
            )
            for driver in self._drivers
            if driver != gauge.temperature
        ]
        if members:
            listed = pc.binary_join_element_wise(*members, ", ")
            causes["drivers"] = pc.binary_join_element_wise("{", listed, "}", "")
        return causes

    def _numbered(self, gauge: headers.Gauge, ids: list[tuple[str, str]]) -> NDArray[np.int32]:
        """With several gauges in a row, an id alone would not tell them apart."""
        usual = self._sensor or gauge.sensor
        keys = [
            (on or self._structure, f"{own} {usual}".strip() if self._several else own or usual)
            for on, own in ids
        ]
        for key in sorted(set(keys).difference(self.sensors)):
            self.sensors[key] = len(self.sensors)
        return np.array([self.sensors[key] for key in keys], np.int32)

    def _note_spans(self, gauge: headers.Gauge, table: pa.Table) -> None:
        spans, names = self.spans.setdefault(gauge, {}), list(self.sensors)
        series, time_us = table[SERIES].to_numpy(), table["time"].cast(pa.int64()).to_numpy()
        counts = np.bincount(series)
        first, last = (np.full(len(counts), end) for end in (2**62, -(2**62)))
        np.minimum.at(first, series, time_us)
        np.maximum.at(last, series, time_us)
        for number in np.flatnonzero(counts).tolist():
            count, low, high = spans.get(names[number], (0, 2**62, -(2**62)))
            spans[names[number]] = (
                count + int(counts[number]),
                min(low, int(first[number])),
                max(high, int(last[number])),
            )


def _distinct_ids(ids: pd.DataFrame) -> tuple[NDArray[np.intp], list[tuple[str, str]]]:
    """The pairs of structure and sensor, "" where there is none, and which one each row has."""
    (on, structures), (own, sensors) = (
        pd.factorize(ids[key]) if key in ids else (np.zeros(len(ids), np.intp), pd.Index([""]))
        for key in ("structure", "sensor")
    )
    codes, pairs = (
        pd.factorize(on * len(sensors) + own) if on.any() else (own, np.arange(len(sensors)))
    )
    named = structures[pairs // max(len(sensors), 1)], sensors[pairs % max(len(sensors), 1)]
    return codes, list(zip(named[0].tolist(), named[1].tolist(), strict=True))
