"""Keeping the widths table in step with the surveys, and with what is said of their photos."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from fissura.store import keys, views
from fissura.store.cells import Cells
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import (
    FILE_KEY,
    FILES,
    MARKERS,
    STRUCTURES,
    SURVEYS,
    WIDTHS,
    WITHDRAWALS,
    Row,
)
from fissura.store.writes import commit_rows
from fissura.widths import surveys
from fissura.widths.places import Ties
from fissura.widths.series import measured_rows

_SURVEYED = [name for name in SURVEYS.columns if name in WIDTHS.columns]
_STATED = [*FILE_KEY, "path", "structure", "crack", "time", "mm_per_px"]


def refresh_widths(home: Home) -> None:
    if Snapshot(home, SURVEYS).version < 0:
        return
    for snapshot in attempts(home, WIDTHS):
        # Opened first, so that its mark covers no more than is hidden.
        withdrawals = Snapshot(home, WITHDRAWALS)
        sources = [Snapshot(home, table) for table in (SURVEYS, FILES, MARKERS, STRUCTURES)]
        marks = {
            s.table.name: s.version
            for s in (withdrawals, *sources)
            if s.version > (snapshot.mark(s.table.name) or 0)
        }
        if not marks:
            return
        stored = {row["basis"]: row for row in snapshot.read(list(WIDTHS.columns)).to_pylist()}
        load = partial(_survey, Cells(sources[0], "survey"))
        rows = [
            row for photos in _by_crack(*sources) for row in measured_rows(photos, load, stored)
        ]
        gone = {_key(row) for row in stored.values()} - {_key(row) for row in rows}
        changed = [row for row in rows if row["basis"] not in stored]
        changed += [dict(zip(FILE_KEY, key, strict=True)) for key in gone]
        if commit_rows(snapshot, WIDTHS.rows(changed), marks):
            return


def _by_crack(
    surveyed: Snapshot, files: Snapshot, markers: Snapshot, structures: Snapshot
) -> Iterator[list[Row]]:
    """Each photo with its newest survey. One that is of no particular crack stands alone."""
    newest = surveyed.read([*_SURVEYED, "recorded_at", "revision"])
    newest = keys.latest(newest, FILE_KEY).drop_columns("revision")
    newest = newest.rename_columns({"recorded_at": "measured_at"})
    photos = views.describe(newest, files.read(_STATED)).to_pylist()
    ties = Ties(markers.read().to_pylist(), photos, structures.read().to_pylist())
    cracks = defaultdict(list)
    for photo in photos:
        photo |= ties.place(photo)
        if photo["structure"] and photo["crack"]:
            cracks[photo["structure"], photo["crack"]].append(photo)
        else:
            yield [photo]
    yield from cracks.values()


def _survey(encoded: Cells, *key: str) -> surveys.Survey:
    return surveys.decode(encoded[key])


def _key(row: Row) -> tuple[str, ...]:
    return tuple(row[name] for name in FILE_KEY)
