"""How far each sensor's stored readings go, so that what comes after needs no looking up."""

import pyarrow as pa
import pyarrow.compute as pc

from fissura.readings import bounds
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.tables import READINGS, TIME

_SENSOR = list(READINGS.key[:2])


class Frontier:
    """For one writer of many batches. It follows the rows that are stored after its first."""

    def __init__(self) -> None:
        self._version: int | None = None
        self._floor = bounds.EARLIEST
        self._latest = READINGS.rows([]).select(READINGS.key)

    def narrowed(self, snapshot: Snapshot, spans: pa.Table) -> pa.Table:
        """The sensors' spans of time, less what is later than any stored reading of theirs."""
        if self._version is None or snapshot.version < self._version:
            self._floor = max([self._floor, *(p.latest or bounds.latest() for p in snapshot.parts)])
        elif snapshot.version > self._version:
            new = snapshot.dataset.to_table([*READINGS.key], pc.field("revision") > self._version)
            both = pa.concat_tables([self._latest, new]).group_by(_SENSOR)
            self._latest = both.aggregate([("time", "max")]).rename_columns({"time_max": "time"})
        self._version = snapshot.version
        own = self._latest["time"].take(keys.positions(spans, self._latest, _SENSOR))
        floor, wanted = pa.scalar(self._floor, TIME), spans["time_max"]
        reach = pc.if_else(pc.greater(own, floor).fill_null(False), own, floor)
        ends = pc.if_else(pc.less(reach, wanted), reach, wanted)
        spans = spans.drop_columns("time_max").append_column("time_max", ends)
        return spans.filter(pc.field("time_min") <= pc.field("time_max"))
