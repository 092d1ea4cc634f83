"""The shipped classifier, with the outline model as its second opinion on whole photos.

One tile is too small a view to tell a pen stroke from a crack, or to show a gap that fills it.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.models.bundle import Bundle
from fissura.models.network import Outputs
from fissura.photos import images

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
