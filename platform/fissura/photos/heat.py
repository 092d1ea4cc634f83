"""A picture of where in a photo the cracks seem to be."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_LONGEST_PX = 2000
_RED = (230, 30, 0)


def heat_map(picture: Image.Image, tiles: NDArray[np.float64]) -> Image.Image:
    """The photo in grey, and the redder the likelier each tile is to be cracked."""
    grey = picture.convert("L")
    grey.thumbnail((_LONGEST_PX, _LONGEST_PX))
    heat = Image.fromarray(np.rint(tiles * 140).astype(np.uint8))
    heat = heat.resize(grey.size, Image.Resampling.NEAREST)
    return Image.composite(Image.new("RGB", grey.size, _RED), grey.convert("RGB"), heat)
