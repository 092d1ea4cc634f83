"""Gauges' derived series as tables: each day's figures, and the alarms."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from fissura.cracks.evidence import Crack
from fissura.store.tables import NUMBER, TEXT, TIME
from fissura.trends.series import TEMPERATURE, column, moment

_IDS = {"structure": TEXT, "crack": TEXT, "sensor": TEXT, "time": TIME}
_FIGURES = ("movement_mm", "width_mm", "corrected_mm", TEMPERATURE)
_SERIES = pa.schema(_IDS | dict.fromkeys(_FIGURES, NUMBER))
_ALARMS = pa.schema(_IDS | {"kind": TEXT, "reason": TEXT})


def daily_series(cracks: Iterable[Crack]) -> Iterator[pa.Table]:
    """`corrected_mm` is the movement in average weather. The first piece is empty."""
    yield _SERIES.empty_table()
    for crack in cracks:
        for gauge in crack.gauges:
            days, installed_mm = gauge.followed.daily(), gauge.followed.datum.installed_mm
            width_mm = days["mm"] + (np.nan if installed_mm is None else installed_mm)
            figures = days["mm"], width_mm, days["corrected_mm"], column(days, TEMPERATURE)
            ids = crack.structure, crack.crack, gauge.sensor
            columns = [
                *(pa.repeat(name, len(width_mm)) for name in ids),
                pa.array(days["time_s"].round().astype("datetime64[s]")).cast(TIME),
                *(pa.array(values.round(5), from_pandas=True) for values in figures),
            ]
            yield pa.table(columns, schema=_SERIES)


def alarms(cracks: Iterable[Crack]) -> Iterator[pa.Table]:
    yield _ALARMS.empty_table()
    for crack in cracks:
        rows = [
            (crack.structure, crack.crack, gauge.sensor, moment(a.time_s), a.kind, a.reason)
            for gauge in crack.gauges
            for a in gauge.followed.now.fold.alarms
        ]
        yield pa.Table.from_pylist(
            [dict(zip(_ALARMS.names, r, strict=True)) for r in rows], _ALARMS
        )
