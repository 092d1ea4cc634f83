"""Keeping the assessments, and with them the alerts, in step with the facts."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from fissura.alerts.recording import record_alerts
from fissura.cracks.assessing import assess
from fissura.cracks.sources import Sources, in_lots
from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS, CHECKPOINTS, READINGS, Row
from fissura.store.writes import commit_rows
from fissura.widths.refreshing import refresh_widths


def refresh(home: Home) -> None:
    """Assess every structure whose evidence changed since the last refresh.

    The commit records which version of each table it covers. So whoever refreshes next also
    catches up on facts whose writer was stopped before it got here.
    """
    refresh_widths(home)
    if not home.exists():
        return
    for snapshot in attempts(home, ASSESSMENTS):
        # Opened before the readings, so that it never covers more of them than are seen here.
        checkpoints = next(attempts(home, CHECKPOINTS))
        if _refresh(snapshot, checkpoints, Sources(home, checkpoints)):
            break


def _refresh(assessments: Snapshot, checkpoints: Snapshot, sources: Sources) -> bool:
    """False if another writer came first."""
    covered = {name: assessments.mark(name) or 0 for name in sources.snapshots}
    folded = checkpoints.mark(READINGS.name) or 0
    marks = {n: s.version for n, s in sources.snapshots.items() if s.version > covered[n]}
    read = sources.snapshots[READINGS.name].version
    if not marks and read <= folded:
        return True
    touched = sources.touched_since(covered | {READINGS.name: min(folded, covered[READINGS.name])})
    changed = [ASSESSMENTS.rows([])]

    def folds() -> Iterator[pa.Table]:
        """Each lot's are written before the next is assessed, for all would not fit in memory."""
        for lot in in_lots(touched):
            changed.append(ASSESSMENTS.rows(_reassessed(assessments, sources, lot)))
            yield CHECKPOINTS.rows(sources.new_checkpoints)

    if not commit_rows(checkpoints, folds(), {READINGS.name: read} if read > folded else None):
        return False
    if not commit_rows(assessments, rows := pa.concat_tables(changed), marks):
        return False
    if len(rows):
        record_alerts(assessments.home, rows["structure"].unique().to_pylist())
    return True


def _reassessed(assessments: Snapshot, sources: Sources, structures: Sequence[str]) -> list[Row]:
    """The rows that differ from the stored ones."""
    theirs = keys.among("structure", structures)
    before = assessments.read(list(ASSESSMENTS.columns), within=theirs)
    previous = {(row["structure"], row["crack"]): row for row in before.to_pylist()}
    rows: list[Row] = []
    for crack in sources.cracks(structures):
        was = previous.pop((crack.structure, crack.crack), None)
        if (row := dict.fromkeys(ASSESSMENTS.columns) | assess(crack, was)) != was:
            rows.append(row)
    # What remains has no evidence any more, as when a sensor is assigned to a named crack.
    return rows + [{"structure": structure, "crack": crack} for structure, crack in previous]
