"""Stored photos and taps, for people to look at and listen to."""

import io
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import soundfile
from PIL import Image

from fissura.lengths import MM, Unit
from fissura.models import inputs
from fissura.photos import images
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import MARKERS, PHOTOS, SURVEYS, TAPS, Row, Table
from fissura.taps.features import FULL_SCALE, TapSettings
from fissura.widths import pictures, surveys
from fissura.widths.scales import scale_of

_MOST_TAPS, MOST_MAPS = 40, 8
_PAUSE_S = 0.3
_CELL_PX = 6, 3


class Heard(NamedTuple):
    """A WAV of the first taps, a PNG of their MFCC maps side by side, and how many there are."""

    sound: bytes
    maps: bytes
    taps: int


def original(home: Home, file: Row) -> bytes:
    data: bytes = _rows_of(home, PHOTOS, file, ["original"])["original"][0].as_py()
    return data


def width_px(home: Home, file: Row) -> int:
    return int(_rows_of(home, PHOTOS, file, ["width_px"])["width_px"][0].as_py())


def picture(home: Home, file: Row, longest_px: int, outlined: bool, unit: Unit = MM) -> bytes:
    """A JPEG of a row of `placed_files`, with what was measured in it if it is to be `outlined`."""
    shown = images.decode(original(home, file)).picture
    surveyed = _rows_of(home, SURVEYS, file, ["survey", "revision"]) if outlined else None
    if surveyed:
        survey = surveys.decode(surveyed.sort_by("revision")["survey"][-1].as_py())
        scale = scale_of(survey.marker, file["mm_per_px"], _printed_mm(home, file, survey))
        shown = pictures.redrawn(shown, survey, scale, longest_px, unit)
    shown.thumbnail((longest_px, longest_px))
    return _saved(shown, "JPEG")


def heard(home: Home, file: Row) -> Heard:
    """A recording is not kept, so its taps are played one by one, as loud as they were."""
    every = _rows_of(home, TAPS, file, [*inputs.COLUMNS["tap"], "peak"]).sort_by("tap")
    taps = every.slice(0, _MOST_TAPS)
    settings = msgspec.json.decode(taps["settings"][0].as_py(), type=TapSettings)
    peaks = taps["peak"].to_numpy()
    windows = inputs.tap_windows(taps, settings) * (peaks / peaks.max() / FULL_SCALE)[:, None]
    fade = np.minimum(np.linspace(10, 0, settings.window), 1)  # A cut would click.
    samples = np.pad(0.9 * windows * fade, ((0, 0), (0, int(_PAUSE_S * settings.rate_hz))))
    sound = io.BytesIO()
    soundfile.write(sound, samples.ravel(), settings.rate_hz, format="WAV")

    from matplotlib import colormaps  # It is slow to load.

    # The first coefficient is the loudness, which would take up the whole range of colours.
    maps = inputs.tap_inputs(taps.slice(0, MOST_MAPS), settings)["mfcc"][:, :0:-1]
    levels = 0.5 + maps / (2 * np.quantile(np.abs(maps), 0.97) + 1e-9)
    strip = np.hstack(list(np.pad(levels, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)))
    drawn = Image.fromarray(colormaps["viridis"](strip[:, :-1], bytes=True))
    size = drawn.width * _CELL_PX[0], drawn.height * _CELL_PX[1]
    return Heard(
        sound.getvalue(), _saved(drawn.resize(size, Image.Resampling.NEAREST), "PNG"), len(every)
    )


def _rows_of(home: Home, table: Table, file: Row, columns: list[str]) -> pa.Table:
    """Keys are read first. A filter alone would read every photo's bytes to find one."""
    own = (pc.field("dataset") == file["dataset"]) & (pc.field("sha256") == file["sha256"])
    found = [
        group.to_table(table.schema, columns, own)
        for part in Snapshot(home, table).dataset.get_fragments()
        if part.count_rows(own)
        for group in part.split_by_row_group(own)
        if group.count_rows(own)
    ]
    return pa.concat_tables([table.schema.empty_table().select(columns), *found])


def _printed_mm(home: Home, file: Row, survey: surveys.Survey) -> float | None:
    if not (survey.marker and file["structure"]):
        return None
    tied = (pc.field("structure") == file["structure"]) & (pc.field("marker") == survey.marker.id)
    return next(iter(Snapshot(home, MARKERS).read(["size_mm"], tied)["size_mm"].to_pylist()), None)


def _saved(picture: Image.Image, kind: str) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, quality=88)
    return file.getvalue()
