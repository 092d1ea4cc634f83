"""Gathering each crack's evidence from the tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.checkpoints import Checkpoints, Job
from fissura.cracks.evidence import NO_CRACK, Crack
from fissura.cracks.gauges import chains
from fissura.cracks.limits import limit_for
from fissura.imports.ledger import entries
from fissura.media.placing import placed_files
from fissura.readings.lookups import earliest_s
from fissura.reviews.verdicts import verdicts
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import (
    CRACKS,
    EVENTS,
    FILE_KEY,
    FILES,
    FINDINGS,
    PROMOTIONS,
    READINGS,
    REVIEWS,
    SENSORS,
    STRUCTURES,
    WIDTHS,
    WITHDRAWALS,
    Row,
    Table,
)
from fissura.trends.following import Setup
from fissura.trends.series import moment

_TABLES = (
    WITHDRAWALS,
    STRUCTURES,
    CRACKS,
    SENSORS,
    EVENTS,
    READINGS,
    FILES,
    FINDINGS,
    PROMOTIONS,
    REVIEWS,
    WIDTHS,
)
_STRUCTURES_AT_ONCE = 250


class Sources:
    """The tables that assessments follow from, as they stood when this was made.

    Gauges are folded from their `checkpoints`, if given. `new_checkpoints` has how far those of
    the latest `cracks` got.
    """

    def __init__(self, home: Home, checkpoints: Snapshot | None = None) -> None:
        self.snapshots = {table.name: Snapshot(home, table) for table in _TABLES}
        self.new_checkpoints: list[Row] = []
        self._home, self._checkpoints = home, checkpoints

    @cached_property
    def _withdrawn(self) -> dict[str, list[str]]:
        """By structure, the ids of its withdrawn imports of readings."""
        ids, found = (
            self.snapshots[WITHDRAWALS.name].read()["import_id"].to_pylist(),
            defaultdict(list),
        )
        for entry in entries(self._home) if ids else ():
            if entry["import_id"] in ids and entry["kind"] == "readings":
                for structure in entry["structures"]:
                    found[structure].append(entry["import_id"])
        return found

    @cached_property
    def _files(self) -> pa.Table:
        """The files that have a structure."""
        files = placed_files(self.snapshots[FILES.name], self.snapshots[WIDTHS.name])
        return files.filter(pc.field("structure").is_valid())

    def touched_since(self, versions: Mapping[str, int]) -> list[str]:
        """The structures whose evidence changed after these versions of the tables."""
        touched: set[str | None] = set()
        for name, snapshot in self.snapshots.items():
            if snapshot.version <= versions[name]:
                continue
            newer = pc.field("revision") > versions[name]
            if name == WITHDRAWALS.name:
                rows = self._withdrawn_from(snapshot.read(["import_id"], newer)["import_id"])
            elif name == FINDINGS.name:
                rows = views.describe(snapshot.read(FILE_KEY, newer), self._files)
            elif name == REVIEWS.name:
                reviewed = snapshot.read(["sha256"], newer)["sha256"]
                rows = self._files.filter(keys.among("sha256", reviewed))
            elif name == READINGS.name:  # There may be more than fit in memory.
                rows = pa.table({"structure": [key[0] for key in earliest_s(snapshot, newer)]})
            elif name == PROMOTIONS.name:
                rows = self._files
            elif name in (FILES.name, WIDTHS.name):  # A file also leaves where it was before.
                placed = pc.field("structure").is_valid()
                if len(rows := snapshot.dataset.to_table([*FILE_KEY, "structure"], placed)):
                    changed = snapshot.dataset.to_table(list(FILE_KEY), newer)
                    rows = rows.filter(keys.near(changed, FILE_KEY))
            else:
                rows = snapshot.read(["structure"], newer)
            touched.update(pc.unique(rows["structure"]).to_pylist())
        return sorted(name for name in touched if name is not None)

    def _withdrawn_from(self, ids: pa.ChunkedArray) -> pa.Table:
        """The structures that these imports' rows are of, and those that their files go back to."""
        theirs = keys.among("import_id", ids)
        tables = (STRUCTURES, CRACKS, SENSORS, EVENTS, READINGS, FILES)
        hidden = [self.snapshots[t.name].dataset.to_table(["structure"], theirs) for t in tables]
        return pa.concat_tables([*hidden, self._files.select(["structure"])])

    def cracks(
        self, structures: Sequence[str], only: str | None = None, whole: bool = False
    ) -> Iterator[Crack]:
        """The tables are read for all at once, so give it `in_lots`.

        With `only`, the gauges of other cracks are not followed. A gauge comes with its days, and
        with its readings too if it is wanted `whole`.
        """
        theirs = keys.among("structure", structures)

        def rows(table: Table) -> dict[str, list[Row]]:
            return _by_structure(self.snapshots[table.name].read(within=theirs).to_pylist())

        details, sensors, events = rows(STRUCTURES), rows(SENSORS), rows(EVENTS)
        stated = {(r["structure"], r["crack"]): r for own in rows(CRACKS).values() for r in own}
        cracks: dict[str, dict[str, Crack]] = {structure: {} for structure in structures}

        def crack(structure: str, name: str) -> Crack:
            if name not in (own := cracks[structure]):
                key = structure, name
                limit = limit_for(stated.get(key, {}), next(iter(details[structure]), {}))
                own[name] = Crack(structure, name, limit, confirmed=key in stated)
            return own[name]

        for key in stated:
            crack(*key)
        checkpoints = Checkpoints(self.snapshots[READINGS.name], self._checkpoints, theirs, whole)
        seen, jobs = checkpoints.sensors(), defaultdict(list)
        for structure in structures:
            for chain in chains(seen[structure], sensors[structure], events[structure]):
                limit = crack(structure, chain.crack).limit
                setup = Setup(
                    chain.events, chain.installed_mm, limit.thresholds_mm if limit else ()
                )
                if only in (None, chain.crack):
                    withdrawn = self._withdrawn.get(structure, [])
                    jobs[structure].append(Job(structure, chain, setup, withdrawn))
        gauges = checkpoints.follow([job for own in jobs.values() for job in own])
        judges = (self.snapshots[table.name] for table in (FINDINGS, PROMOTIONS, REVIEWS))
        judged = _by_structure(verdicts(self._files.filter(theirs), *judges))
        measured = _by_structure(self.snapshots[WIDTHS.name].read(where=theirs).to_pylist())
        for structure in structures:
            for job, gauge in zip(jobs[structure], gauges, strict=False):
                if gauge.has_readings or (structure, job.chain.crack) in stated:
                    watched = crack(structure, job.chain.crack)
                    watched.gauges.append(gauge)
                    watched.chains.append(job.chain)
                    watched.simulated |= gauge.simulated
            named = partial(crack, structure)
            _add_inspections(named, judged[structure], measured[structure], events[structure])
            for one in cracks.pop(structure).values():
                if one.confirmed or one.gauges or one.verdicts or one.photo_widths:
                    yield one
        self.new_checkpoints = checkpoints.changed


def in_lots(structures: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(structures), _STRUCTURES_AT_ONCE):
        yield structures[start : start + _STRUCTURES_AT_ONCE]


def _by_structure(rows: Iterable[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row["structure"]].append(row)
    return found


def _add_inspections(
    named: Callable[[str], Crack], judged: list[Row], measured: list[Row], events: list[Row]
) -> None:
    """Give one structure's cracks their verdicts, and the widths from their photos."""
    dismissed = set()  # A person saw no crack, so what was measured is none.
    for verdict in judged:
        if verdict["reviewed_by"] and not verdict["damaged"]:
            dismissed.add(verdict["sha256"])
        crack = named(verdict["crack"] or NO_CRACK)
        taken = verdict["time"] or verdict["recorded_at"]
        if all(taken >= time for time in _repairs(crack, events)):
            crack.verdicts.append(verdict)
            crack.simulated |= verdict["simulated"]
    for row in measured:
        crack, taken = named(row["crack"] or NO_CRACK), row["time"] or row["measured_at"]
        is_crack = row["width_mm"] is not None and row["sha256"] not in dismissed
        if is_crack and all(taken >= time for time in _repairs(crack, events)):
            crack.photo_widths.append(row)


def _repairs(crack: Crack, events: Sequence[Row]) -> list[datetime]:
    """When it was repaired. What was seen of it before no longer counts."""
    of_gauges = (event for gauge in crack.gauges for event in gauge.followed.setup.events)
    own = (row for row in events if row["crack"] == crack.crack != NO_CRACK)
    return [
        *(moment(event.time_s) for event in of_gauges if event.kind == "repair"),
        *(row["time"] for row in own),
    ]
