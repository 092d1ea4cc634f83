"""Small simulated inputs."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from fissura.exporting import shown
from fissura.readings.series import completed
from fissura.store import places
from fissura.store.tables import READINGS
from fissura_streaming.simulation import media


def recording(seed=0, taps=3, width_mm=0):
    return media.recording(width_mm, taps, np.random.default_rng(seed))


def photo(seed=0, cracked=True):
    return media.photo(cracked, np.random.default_rng(seed))


def readings_of(logged):
    """All of a logger file's, in time order."""
    return pa.concat_tables([READINGS.rows([]), *map(completed, logged.slices)]).sort_by("time")


def write(folder, files):
    """On a disk or in S3."""
    for name, content in files.items():
        places.make_folder((file := places.at(folder) / name).parent)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def logger_file(path, openings_mm, ending_days_ago=0):
    """Hourly readings."""
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(ending_days_ago)
    lines = [
        f"{(end - timedelta(hours=len(openings_mm) - 1 - i)).isoformat()},{mm}"
        for i, mm in enumerate(openings_mm)
    ]
    path.write_text("\n".join(["time,opening_mm", *lines]))
    return path


def rows(home, table):
    return [row for piece in shown(home, table) for row in piece.to_pylist()]


def labelled_taps(count):
    """Recordings of two classes, by their paths."""
    widths_mm = {"sound": 0, "cracked": 6.47}
    return {
        f"{label}/{number}.wav": recording(number, 2, width_mm)
        for label, width_mm in widths_mm.items()
        for number in range(count // 2)
    }
