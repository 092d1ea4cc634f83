"""Cracks and structures by urgency, as tables, which stay quick with ten thousand of them."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.evidence import NOTHING_YET
from fissura.cracks.statuses import STATUSES, as_of, urgency
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS, STRUCTURES, TIME, Row

_DETAILS = ("name", "latitude", "longitude", "material", "condition")
_SEARCHED = ("structure", "name", "crack", "material", "condition")


def ranked_cracks(home: Home, structures: Sequence[str] | None = None) -> pa.Table:
    """The assessments, each with its status as of now.

    Within a status, the nearest to its limit comes first, then the fastest.
    """
    rows = Snapshot(home, ASSESSMENTS).read(within=_of(structures))
    statuses = pa.array(list(STATUSES))
    stored = pc.index_in(rows["status"], statuses)
    silent = pc.less_equal(rows["no_data_since"], pa.scalar(datetime.now(UTC), TIME))
    rank = pc.min_element_wise(stored, pc.if_else(silent, urgency("no_data"), stored))
    used = pc.divide(rows["width_mm"], rows["limit_mm"])
    order = {
        "rank": rank,
        "used": pc.negate(used.fill_null(0)),
        "rate": pc.negate(rows["rate_mm_per_year"].fill_null(0)),
        **{name: rows[name] for name in ASSESSMENTS.key},
    }
    places = pc.sort_indices(pa.table(order), [(name, "ascending") for name in order])
    return _with(rows, status=statuses.take(rank)).take(places)


def worklist(home: Home, structures: Sequence[str] | None = None) -> pa.Table:
    """Each structure's `rank` and details, with the assessment of its most urgent crack."""
    worst = keys.firsts(ranked_cracks(home, structures), ["structure"])
    known = Snapshot(home, STRUCTURES).read(within=_of(structures))
    bare = keys.unknown(known.select(["structure"]), worst, ["structure"]).sort_by("structure")
    rows = pa.concat_tables([worst, bare], promote_options="default")
    status = rows["status"].fill_null("no_data")
    rows = _with(rows, status=status, reasons=rows["reasons"].fill_null(NOTHING_YET))
    rows = rows.take(pc.sort_indices(pc.index_in(status, pa.array(list(STATUSES)))))
    match = keys.positions(rows, known, ["structure"])
    flags = (
        table.fill_null(False) for table in (rows["simulated"], known["simulated"].take(match))
    )
    return _with(
        rows,
        rank=pa.array(np.arange(len(rows)) + 1),
        simulated=pc.or_(*flags),
        confirmed=pc.is_valid(match),
        **{name: known[name].take(match) for name in _DETAILS},
    )


def matching(listed: pa.Table, words: str) -> pa.Table:
    """The rows of a worklist that have every word, in any letter case."""
    for word in words.split():
        columns = (listed[name].fill_null("") for name in _SEARCHED)
        text = pc.binary_join_element_wise(*columns, " ")
        listed = listed.filter(pc.match_substring(text, word, ignore_case=True))
    return listed


def as_of_now(rows: pa.Table) -> list[Row]:
    """Rows of either table, with reasons that tell of a silence."""
    now = datetime.now(UTC)
    return [as_of(row, now) for row in rows.to_pylist()]


def _of(structures: Sequence[str] | None) -> pc.Expression | None:
    return None if structures is None else keys.among("structure", structures)


def _with(rows: pa.Table, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)
