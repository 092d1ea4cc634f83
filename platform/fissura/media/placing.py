"""Where each recording and photo is: as stated, else as its marker says."""

import pyarrow as pa
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.tables import FILE_KEY

_MEASURED = ("too", "width_px", "width_mm", "uncertainty_mm")


def placed_files(files: Snapshot, widths: Snapshot) -> pa.Table:
    """Every file, with what was measured in it if it is a photo."""
    stated, measured = files.read(), widths.read()
    match = keys.positions(stated, measured, FILE_KEY)
    for name in ("structure", "crack"):
        placed = pc.coalesce(stated[name], measured[name].take(match))
        stated = stated.set_column(stated.column_names.index(name), name, placed)
    for name in _MEASURED:
        stated = stated.append_column(name, measured[name].take(match))
    return stated
