import multiprocessing
from datetime import UTC, datetime, timedelta

import pytest

import fissura
from fissura.readings.storing import store_readings
from fissura.store import delta
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import CRACKS, READINGS, TABLES
from fissura.store.writes import commit_rows, correct
from support import samples

START = datetime(2025, 1, 1, tzinfo=UTC)


def readings(hours, mm=1.0):
    shared = {"structure": "B", "sensor": "s", "opening_mm": mm}
    return READINGS.rows([shared | {"time": START + timedelta(hours=hour)} for hour in hours])


def test_reading_an_empty_home_creates_nothing(home):
    assert fissura.status(home=home) == {"tables": dict.fromkeys(TABLES, 0), "alerts": []}
    assert not home.path.exists()


def test_a_correction_keeps_omitted_columns_and_the_old_row(home):
    key = {"structure": "B", "crack": "c"}
    correct(home, CRACKS, [key | {"limit_mm": 0.3}])
    assert correct(home, CRACKS, [key]) == []
    correct(home, CRACKS, [key | {"limit_mm": 0.2}])
    snapshot = Snapshot(home, CRACKS)
    assert snapshot.read()["limit_mm"].to_pylist() == [0.2]
    assert sorted(snapshot.dataset.to_table()["limit_mm"].to_pylist()) == [0.2, 0.3]


def test_a_stale_snapshot_commits_neither_rows_nor_marks(home):
    stale = next(attempts(home, READINGS))
    store_readings(home, readings([0]))
    assert not commit_rows(stale, readings([0]), {"offset": 7})
    assert Snapshot(home, READINGS).count() == 1
    assert Snapshot(home, READINGS).mark("offset") is None


def test_racing_writers_store_each_reading_once(home):
    batches = [(home, readings(range(start, start + 20))) for start in range(0, 400, 10)] * 2
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        results = pool.starmap(store_readings, batches, chunksize=1)
    assert sum(result.added for result in results) == 410
    assert len({row["time"] for row in samples.rows(home, "readings")}) == 410
    assert Snapshot(home, READINGS).count() == 410


def test_another_value_for_a_stored_time_is_reported(home):
    store_readings(home, readings([0, 1]))
    added, duplicates, (reject,) = store_readings(home, readings([1, 2], mm=2.0))
    assert (added, duplicates) == (1, 0)
    assert reject["reason"] == "reads 2.0 mm, but 1.0 mm is stored for that time"
    assert [row["reason"] for row in samples.rows(home, "rejects")] == [reject["reason"]]


def test_small_files_are_merged_and_marks_survive(home):
    store_readings(home, readings([]), {"offset": 7})
    for hour in range(70):
        store_readings(home, readings([hour]))
    snapshot = Snapshot(home, READINGS)
    assert len(snapshot.parts) <= delta._MOST_SMALL_PARTS
    assert (len(snapshot.read()), snapshot.mark("offset")) == (70, 7)


def test_a_home_of_a_newer_format_is_refused(home):
    samples.write(home.tables, {"format-2": ""})
    with pytest.raises(fissura.FissuraError, match="newer Fissura"):
        Home.at(home.path)
