"""Gathering each crack's evidence from the tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.evidence import NO_CRACK, Crack, Gauge
from fissura.models import shipped
from fissura.models.voting import vote
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import (
    CRACKS,
    FILE_KEY,
    FILES,
    FINDINGS,
    PROMOTIONS,
    READINGS,
    SENSORS,
    STRUCTURES,
    WIDTHS,
    Row,
    Table,
)

_TABLES = (STRUCTURES, CRACKS, SENSORS, READINGS, FILES, FINDINGS, PROMOTIONS, WIDTHS)


class Sources:
    """The tables that assessments follow from, as they stood when this was made."""

    def __init__(self, home: Home) -> None:
        self.snapshots = {table.name: Snapshot(home, table) for table in _TABLES}

    @cached_property
    def _files(self) -> pa.Table:
        """The files that have a structure, stated or from a marker in the photo."""
        files, widths = (self.snapshots[table.name].read() for table in (FILES, WIDTHS))
        match = keys.positions(files, widths, FILE_KEY)
        for name in ("structure", "crack"):
            placed = pc.coalesce(files[name], widths[name].take(match))
            files = files.set_column(files.column_names.index(name), name, placed)
        return files.filter(pc.field("structure").is_valid())

    def touched_since(self, versions: Mapping[str, int]) -> list[str]:
        """The structures whose evidence changed after these versions of the tables."""
        touched: set[str | None] = set()
        for name, snapshot in self.snapshots.items():
            if snapshot.version <= versions[name]:
                continue
            newer = pc.field("revision") > versions[name]
            if name == FINDINGS.name:
                rows = views.describe(snapshot.read(FILE_KEY, newer), self._files)
            elif name == PROMOTIONS.name:
                rows = self._files
            elif name in (FILES.name, WIDTHS.name):  # A file also leaves where it was before.
                changed = keys.near(snapshot.dataset.to_table(list(FILE_KEY), newer), FILE_KEY)
                rows = snapshot.dataset.to_table(["structure"], changed)
            else:
                rows = snapshot.read(["structure"], newer)
            touched.update(pc.unique(rows["structure"]).to_pylist())
        return sorted(name for name in touched if name is not None)

    def cracks(self, structures: Sequence[str]) -> list[Crack]:
        """The cracks of these structures. A sensor that nobody has assigned is its own crack."""
        theirs = keys.among("structure", structures)
        cracks: dict[tuple[str, str], Crack] = {}

        def rows(table: Table) -> list[Row]:
            found: list[Row] = self.snapshots[table.name].read(where=theirs).to_pylist()
            return found

        def crack(structure: str, name: str) -> Crack:
            return cracks.setdefault((structure, name), Crack(structure, name))

        for row in rows(CRACKS):
            registered = crack(row["structure"], row["crack"])
            registered.limit_mm, registered.confirmed = row["limit_mm"], True
        sensors = {(row["structure"], row["sensor"]): row for row in rows(SENSORS)}
        series = dict(self._series(theirs))
        for structure, sensor in sorted(sensors.keys() | series.keys()):
            stated = sensors.get((structure, sensor), {})
            readings = series.get((structure, sensor), READINGS.rows([]))
            watched = crack(structure, stated.get("crack") or sensor)
            watched.gauges.append(_gauge(sensor, stated.get("installed_width_mm"), readings))
            watched.simulated |= bool(pc.any(readings["simulated"]).as_py())
        for verdict in self._verdicts(self._files.filter(theirs)):
            seen = crack(verdict["structure"], verdict["crack"] or NO_CRACK)
            seen.verdicts.append(verdict)
            seen.simulated |= verdict["simulated"]
        for row in rows(WIDTHS):
            if row["width_mm"] is not None:
                crack(row["structure"], row["crack"] or NO_CRACK).photo_widths.append(row)
        return list(cracks.values())

    def _series(self, where: pc.Expression) -> Iterator[tuple[tuple[str, str], pa.Table]]:
        columns = [name for name in READINGS.columns if name != "drivers"]
        readings = self.snapshots[READINGS.name].read(columns, where)
        readings = readings.sort_by([(name, "ascending") for name in READINGS.key])
        counts = readings.group_by(["structure", "sensor"]).aggregate([([], "count_all")])
        start = 0
        for row in counts.sort_by([(n, "ascending") for n in READINGS.key[:2]]).to_pylist():
            yield (row["structure"], row["sensor"]), readings.slice(start, row["count_all"])
            start += row["count_all"]

    def _verdicts(self, files: pa.Table) -> Iterator[Row]:
        """Each file with the verdict of the serving model, else of the last one that scored it."""
        if not len(files):
            return
        serving = shipped.or_promoted(self.snapshots[PROMOTIONS.name]).values()
        findings = defaultdict(list)
        for row in self.snapshots[FINDINGS.name].read(where=keys.near(files, FILE_KEY)).to_pylist():
            findings[row["dataset"], row["sha256"]].append(row)
        for file in files.to_pylist():
            own = findings[file["dataset"], file["sha256"]]
            if not own:
                yield file | {"model": None, "label": None, "damaged": None, "unfamiliar": False}
                continue
            model = max(own, key=lambda row: (row["model"] in serving, row["revision"]))["model"]
            yield file | vote([row for row in own if row["model"] == model])


def _gauge(sensor: str, installed_width_mm: float | None, readings: pa.Table) -> Gauge:
    time_s = readings["time"].cast(pa.int64()).to_numpy() / 1e6
    opening_mm, temperature_c = (readings[n].to_numpy() for n in ("opening_mm", "temperature_c"))
    return Gauge(sensor, installed_width_mm, time_s, opening_mm, temperature_c)
