"""Keeping the assessments in step with the facts."""

from fissura.cracks.assessing import assess
from fissura.cracks.sources import Sources
from fissura.store import keys
from fissura.store.delta import attempts
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS
from fissura.store.writes import commit_rows
from fissura.widths.refreshing import refresh_widths

_STRUCTURES_AT_ONCE = 100


def refresh(home: Home) -> None:
    """Assess every structure whose evidence changed since the last refresh.

    The commit records which version of each table it covers. So whoever refreshes next also
    catches up on facts whose writer was stopped before it got here.
    """
    refresh_widths(home)
    for snapshot in attempts(home, ASSESSMENTS):
        sources = Sources(home)
        covered = {name: snapshot.mark(name) or 0 for name in sources.snapshots}
        touched = sources.touched_since(covered)
        before = snapshot.read(list(ASSESSMENTS.columns), keys.among("structure", touched))
        previous = {(row["structure"], row["crack"]): row for row in before.to_pylist()}
        rows = [
            assess(crack, previous.pop((crack.structure, crack.crack), None))
            for start in range(0, len(touched), _STRUCTURES_AT_ONCE)
            for crack in sources.cracks(touched[start : start + _STRUCTURES_AT_ONCE])
        ]
        # What remains has no evidence any more, as when a sensor is assigned to a named crack.
        rows += [{"structure": structure, "crack": crack} for structure, crack in previous]
        marks = {n: s.version for n, s in sources.snapshots.items() if s.version > covered[n]}
        if commit_rows(snapshot, ASSESSMENTS.rows(rows), marks):
            break
