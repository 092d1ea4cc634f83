"""Giving stored photos a survey."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fissura.executing import Executor, in_turn, threads_of
from fissura.models import shipped
from fissura.photos import images
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.parts import Part, open_parts
from fissura.store.tables import FILE_KEY, FILES, PHOTOS, SURVEYS
from fissura.store.writes import add_as_they_come
from fissura.widths import surveys


class Task(NamedTuple):
    """The photos of one part of their table that lack a survey."""

    part: Part
    files: pa.Table


def _run(home: Home, threads: int, task: Task) -> pa.Table:
    from fissura.widths import landmarks, surveying  # OpenCV is slow to load.

    photos = open_parts(home, PHOTOS, [task.part]).to_table([*FILE_KEY, "original"])
    rows = []
    for row in views.describe(photos, task.files).to_pylist():
        photo = images.decode(row["original"])
        survey, _ = surveying.survey(photo.picture, threads=threads)
        if survey.traces:
            survey = replace(
                survey, landmarks=landmarks.find_landmarks(photo.picture, survey.marker)
            )
        latitude, longitude = photo.position or (None, None)
        rows.append(
            row
            | {
                "model": shipped.OUTLINE,
                "marker": survey.marker and survey.marker.id,
                "latitude": latitude,
                "longitude": longitude,
                "probability": survey.probability,
                "survey": surveys.encode(survey),
            }
        )
    return SURVEYS.rows(rows)


def measure_pending(
    home: Home, where: pc.Expression | None = None, execute: Executor = in_turn
) -> int:
    """Survey the photos that `where` selects and that lack one. Returns the count.

    Examples for training are passed over: photos with no structure or scale that have a label or
    are a single tile.
    """
    if not Snapshot(home, PHOTOS).parts:
        return 0
    stated = pc.field("structure").is_valid() | pc.field("mm_per_px").is_valid()
    may_be = (pc.field("kind") == "photo") & (stated | pc.field("label").is_null())
    files = Snapshot(home, FILES).read(where=may_be, within=where)
    done = Snapshot(home, SURVEYS).read(FILE_KEY, pc.field("model") == shipped.OUTLINE)
    files = keys.unknown(files, done, FILE_KEY)
    wanted = stated | (pc.field("tiles") > 1)
    tasks = []
    for part, rows in views.parts_holding(home, PHOTOS, files, ["tiles"]):
        if len(rows := views.describe(rows, files).filter(wanted)):
            tasks.append(Task(part, rows.select(FILE_KEY)))
    return (
        add_as_they_come(
            home, SURVEYS, execute(partial(_run, home, threads_of(execute)), tasks, len(tasks))
        )
        if tasks
        else 0
    )
