"""Folding each gauge's new readings only, from where its last fold stopped."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow.compute as pc

from fissura.cracks.evidence import Gauge
from fissura.cracks.gauges import Chain
from fissura.readings.lookups import earliest_s, stored_pile
from fissura.readings.series import Portion, SensorKey, portions
from fissura.store.delta import Snapshot
from fissura.store.tables import CHECKPOINTS, READINGS, Row
from fissura.trends.following import Checkpoint, Setup, follow
from fissura.trends.series import Series, empty, joined, length, take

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

    Unless it is wanted `whole`, a gauge is folded a portion at a time, and only its days are kept.

    `changed` gathers the rows that bring the table up to date. It has a row for each sensor with
    readings, and a gauge's checkpoint is in that of its first.
    """

    def __init__(
        self, readings: Snapshot, table: Snapshot | None, theirs: pc.Expression, whole: bool
    ) -> None:
        self._readings = readings
        stored = table.read(list(CHECKPOINTS.columns), within=theirs).to_pylist() if table else []
        self._stored = {(row["structure"], row["sensor"]): row for row in stored}
        covered = (table and table.mark(READINGS.name)) or 0
        self._new_s = earliest_s(readings, theirs & (pc.field("revision") > covered))
        self._whole, self._keeps = whole, table is not None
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
        job_of = [number for number, job in enumerate(jobs) for _ in job.keys]
        keys, read = list(wanted), portions(stored_pile(self._readings, wanted))
        by_job = itertools.groupby(read, lambda portion: job_of[portion.number])
        coming, own = next(by_job, (None, None))
        for number, (job, checkpoint) in enumerate(zip(jobs, resumed, strict=True)):
            theirs = own if own and coming == number else ()
            yield self._followed(job, checkpoint, ((keys[one.number], one) for one in theirs))
            if coming == number:
                coming, own = next(by_job, (None, None))

    def _followed(
        self, job: Job, resumed: Checkpoint | None, read: Iterable[tuple[SensorKey, Portion]]
    ) -> Gauge:
        from_s = resumed.fold.until_s if resumed else -np.inf
        simulated = bool(resumed and self._stored[job.keys[0]]["simulated"])
        checkpoint, waiting, seen = resumed, [empty()], set()
        days: list[Series] = []
        for key, portion in read:
            if not self._whole and len(waiting) > 1:
                checkpoint, finished, left = _folded(joined(waiting), job.setup, checkpoint)
                days, waiting = [*days, finished], [left]
            raw = job.chain.readings({key[1]: portion.series})
            waiting.append(take(raw, raw["time_s"] > from_s))
            seen.add(key)
            simulated |= portion.simulated
        followed = follow(raw := joined(waiting), job.setup, checkpoint)
        if self._keeps and (not resumed or followed.now.fold.until_s > from_s):
            self._keep(job, followed.checkpoint, simulated, None if resumed else seen)
        followed = followed if self._whole else followed.by_day(days)
        return Gauge(job.chain.sensors[-1][0], followed, bool(checkpoint or length(raw)), simulated)

    def _usable(self, job: Job) -> Checkpoint | None:
        """An event, a withdrawal, another limit or a late reading makes it stale."""
        row = self._stored.get(job.keys[0])
        if not row or row["basis"] != job.basis or row["checkpoint"] is None:
            return None
        checkpoint = Checkpoint.decode(row["checkpoint"])
        first_new_s = min(self._new_s.get(key, np.inf) for key in job.keys)
        return checkpoint if first_new_s > checkpoint.fold.until_s else None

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


def _folded(
    raw: Series, setup: Setup, checkpoint: Checkpoint | None
) -> tuple[Checkpoint | None, Series, Series]:
    """How far these readings bring the fold, the days up to there, and the readings after it."""
    days = empty()
    if length(raw) and raw["time_s"][-1] > setup.settled_s:
        followed = follow(raw, setup, checkpoint)
        checkpoint, days = followed.checkpoint, followed.now.days
        if not length(followed.series):  # Digits without a calibration. One shows there are some.
            raw = take(raw, slice(-1, None))
    if not checkpoint:
        return None, empty(), raw
    return checkpoint, days, take(raw, raw["time_s"] > checkpoint.fold.until_s)
