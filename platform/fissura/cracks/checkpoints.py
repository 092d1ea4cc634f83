"""Folding each gauge's new readings only, from where its last fold stopped."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.evidence import Gauge
from fissura.cracks.gauges import Chain
from fissura.readings import bounds
from fissura.readings.series import COLUMNS, SensorKey, by_sensor, during
from fissura.store.delta import Snapshot
from fissura.store.tables import CHECKPOINTS, READINGS, TEXT, TIME, Row
from fissura.trends.following import Checkpoint, Setup, follow
from fissura.trends.series import length, take

# Raise it with any change to the fold, so that every crack is folded anew when it is next touched.
_FOLD_VERSION = 1


class Job(NamedTuple):
    """`withdrawn` are the ids of its structure's withdrawn imports."""

    structure: str
    chain: Chain
    setup: Setup
    withdrawn: Sequence[str]

    @property
    def keys(self) -> list[SensorKey]:
        return [(self.structure, sensor) for sensor, _ in self.chain.sensors]

    @property
    def basis(self) -> str:
        """A digest of all besides the readings that a checkpoint follows from."""
        stated = _FOLD_VERSION, self.chain.sensors, self.setup, self.withdrawn
        return hashlib.sha256(msgspec.msgpack.encode(stated)).hexdigest()[:32]


class Checkpoints:
    """Those of some structures. Without the table, every gauge is folded from its start.

    `changed` gathers the rows that bring the table up to date. It has a row for each sensor with
    readings, and a gauge's checkpoint is in that of its first.
    """

    def __init__(self, readings: Snapshot, table: Snapshot | None, theirs: pc.Expression) -> None:
        self._readings = readings
        stored = table.read(list(CHECKPOINTS.columns), within=theirs).to_pylist() if table else []
        self._stored = {(row["structure"], row["sensor"]): row for row in stored}
        covered = (table and table.mark(READINGS.name)) or 0
        new = readings.read(READINGS.key, theirs & (pc.field("revision") > covered))
        earliest = new.group_by(["structure", "sensor"]).aggregate([("time", "min")]).to_pylist()
        self._new_s = {(r["structure"], r["sensor"]): r["time_min"].timestamp() for r in earliest}
        self.changed: list[Row] = []

    def sensors(self) -> dict[str, set[str]]:
        """By structure, those that have readings or had them."""
        found = defaultdict(set)
        for structure, sensor in (*self._stored, *self._new_s):
            found[structure].add(sensor)
        return found

    def follow(self, jobs: Sequence[Job]) -> Iterator[Gauge]:
        resumed = [self._usable(job) for job in jobs]
        after_s = [checkpoint.fold.until_s if checkpoint else -np.inf for checkpoint in resumed]
        wanted = {key: s for job, s in zip(jobs, after_s, strict=True) for key in job.keys}
        readings = self._readings.read(COLUMNS, _after(wanted))
        read = {key: (series, simulated) for key, series, simulated in by_sensor(readings)}
        for job, checkpoint, from_s in zip(jobs, resumed, after_s, strict=True):
            own = {key: read[key] for key in job.keys if key in read}
            raw = job.chain.readings({sensor: series for (_, sensor), (series, _) in own.items()})
            followed = follow(take(raw, raw["time_s"] > from_s), job.setup, checkpoint)
            before = self._stored.get(job.keys[0], {}) if checkpoint else {}
            simulated = bool(before.get("simulated")) or any(flag for _, flag in own.values())
            if not checkpoint or followed.now.fold.until_s > from_s:
                self._keep(job, followed.checkpoint, simulated, {*own} if not checkpoint else None)
            has_readings = bool(checkpoint or length(raw))
            yield Gauge(job.chain.sensors[-1][0], followed, has_readings, simulated)

    def _usable(self, job: Job) -> Checkpoint | None:
        """An event, a withdrawal, another limit or a late reading makes it stale."""
        row = self._stored.get(job.keys[0])
        if not row or row["basis"] != job.basis or row["checkpoint"] is None:
            return None
        checkpoint = Checkpoint.decode(row["checkpoint"])
        earliest_s = min(self._new_s.get(key, np.inf) for key in job.keys)
        return checkpoint if earliest_s > checkpoint.fold.until_s else None

    def _keep(
        self, job: Job, checkpoint: Checkpoint | None, simulated: bool, seen: set[SensorKey] | None
    ) -> None:
        """`seen` are the sensors that have readings, if all of those were read."""
        for key in job.keys:
            row: Row = dict.fromkeys(CHECKPOINTS.columns) | {"structure": key[0], "sensor": key[1]}
            if key == job.keys[0] and checkpoint:
                row |= {"basis": job.basis, "checkpoint": checkpoint.encode()}
            if row["checkpoint"] or seen is None or key in seen:
                row |= {"status": "seen", "simulated": simulated}
            if row != self._stored.get(key) and (row["status"] or key in self._stored):
                self.changed.append(row)


def _after(after_s: Mapping[SensorKey, float]) -> pc.Expression:
    times_us = np.maximum([*after_s.values()], bounds.EARLIEST.timestamp()) * 1e6
    spans = {
        "structure": pa.array([structure for structure, _ in after_s], TEXT),
        "sensor": pa.array([sensor for _, sensor in after_s], TEXT),
        "time_min": pa.array(times_us.astype(np.int64), TIME),
        "time_max": pa.repeat(pa.scalar(bounds.latest(), TIME), len(after_s)),
    }
    return during(pa.table(spans))
