"""The shipped classifier, with the outline model as its second opinion on whole photos.

One tile is too small a view to tell a pen stroke from a crack, or to show a gap that fills it.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.models.bundle import Bundle
from fissura.models.network import Outputs
from fissura.photos import images

OUTLINED = "outlined_px"
_MOST_WITHOUT_OUTLINE = 0.45
_EVEN_ODDS_PX = 40


class Checked(Bundle):
    def probabilities(self, rows: pa.Table, outputs: Outputs) -> NDArray[np.float64]:
        """A photo is surveyed here unless its row has `OUTLINED`, the length of its cracks."""
        cracked = super().probabilities(rows, outputs)[:, 1].copy()
        known = rows[OUTLINED].to_pylist() if OUTLINED in rows.column_names else [None] * len(rows)
        grids = outputs.by_row(self.card.calibration.parts(outputs)[:, 1])
        for row in np.flatnonzero(outputs.sizes > 1).tolist():
            if (length_px := known[row]) is None:
                from fissura.widths.surveying import survey  # OpenCV is slow to load.

                picture = images.decode(rows["original"][row].as_py()).picture
                length_px = survey(picture, grids[row], self.threads)[0].length_px
            cracked[row] = checked(cracked[row], length_px)
        return np.column_stack([1 - cracked, cracked])


def checked(probability: float, outlined_px: float) -> float:
    if not outlined_px:
        return probability * _MOST_WITHOUT_OUTLINE
    return max(probability, outlined_px / (outlined_px + _EVEN_ODDS_PX))
