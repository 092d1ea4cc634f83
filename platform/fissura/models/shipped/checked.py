"""The shipped classifier, with the outline model as its second opinion on whole photos.

One tile is too small a view to tell a pen stroke from a crack, or to show a gap that fills it.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.models import shipped
from fissura.models.bundle import Bundle
from fissura.models.network import Outputs
from fissura.photos import images
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILE_KEY, SURVEYS

SURVEYED = "surveyed_probability"


class Checked(Bundle):
    def probabilities(self, rows: pa.Table, outputs: Outputs) -> NDArray[np.float64]:
        """A photo of several tiles is surveyed here, unless its row has a value in `SURVEYED`."""
        probabilities = super().probabilities(rows, outputs)
        known = rows[SURVEYED].to_pylist() if SURVEYED in rows.column_names else [None] * len(rows)
        grids = outputs.by_row(self.card.calibration.parts(outputs)[:, 1])
        for row in np.flatnonzero(outputs.sizes > 1).tolist():
            if (cracked := known[row]) is None:
                from fissura.widths.surveying import survey  # OpenCV is slow to load.

                picture = images.decode(rows["original"][row].as_py()).picture
                cracked = survey(picture, grids[row], self.threads)[0].probability
            probabilities[row] = 1 - cracked, cracked
        return probabilities


def with_surveyed(home: Home, photos: pa.Table) -> pa.Table:
    """With the probabilities of their stored surveys, which saves making those again."""
    where = keys.near(photos, FILE_KEY) & (pc.field("model") == shipped.OUTLINE)
    surveys = Snapshot(home, SURVEYS).read([*FILE_KEY, "probability"], where)
    known = surveys["probability"].take(keys.positions(photos, surveys, FILE_KEY))
    return photos.append_column(SURVEYED, known)
