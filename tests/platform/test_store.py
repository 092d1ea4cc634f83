import multiprocessing
import threading
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import fissura
from fissura.readings.frontier import Frontier
from fissura.readings.storing import store_readings
from fissura.store import delta, keys, logs, merging, parts, places
from fissura.store.cells import Cells
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import CONSUMERS, CRACKS, READINGS, SURVEYS, TABLES
from fissura.store.writes import add_new, commit_rows, correct
from support import samples
from support.commands import eventually

START = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def home(any_home):
    return any_home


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


def test_a_cell_is_found_in_any_row_group_of_any_part(home, monkeypatch):
    monkeypatch.setattr(parts, "_GROUP_ROWS", 3)
    stored = {("d", str(n * 7 % 20), "m"): bytes([n]) for n in range(20)}
    rows = [dict(zip(SURVEYS.key, key, strict=True), survey=one) for key, one in stored.items()]
    for some in (rows[:11], rows[11:]):
        add_new(home, SURVEYS, SURVEYS.rows(some))
    cells = Cells(Snapshot(home, SURVEYS), "survey")
    assert {key: cells[key] for key in sorted(stored)} == stored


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


@pytest.mark.parametrize("seed", range(3))
def test_a_writer_that_keeps_a_frontier_misses_no_duplicate(home, seed):
    rng, frontier, seen = np.random.default_rng(seed), Frontier(), set()
    for step in range(20):
        hours = (10 * step - rng.exponential(8, 12)).astype(int).tolist()
        sensors = rng.choice(list("abc"), 12).tolist()
        rows = readings(hours).set_column(1, "sensor", [sensors])
        own = step > 2 and rng.random() < 0.7  # The others are by another writer.
        stored = store_readings(home, rows, frontier=frontier if own else None)
        offered = set(zip(sensors, hours, strict=True))
        assert stored.added == len(offered - seen)
        seen |= offered


def test_another_value_for_a_stored_time_is_reported(home):
    store_readings(home, readings([0, 1]))
    added, duplicates, (reject,) = store_readings(home, readings([1, 2], mm=2.0))
    assert (added, duplicates) == (1, 0)
    assert reject["reason"] == "reads 2.0 mm, but 1.0 mm is stored for that time"
    assert [row["reason"] for row in samples.rows(home, "rejects")] == [reject["reason"]]


def test_small_files_are_merged_and_marks_survive(home):
    store_readings(home, readings([]), lambda _: {"offset": 7})
    for hour in range(70):
        store_readings(home, readings([hour]))
    snapshot = Snapshot(home, READINGS)
    assert len(snapshot.parts) <= delta._WRITERS_MERGE_AT
    assert (len(snapshot.read()), snapshot.mark("offset")) == (70, 7)


def test_a_slow_writer_gets_its_turn_among_quick_ones(home):
    def keep_busy():
        for hour in range(1, 100_000):
            if stop.is_set():
                break
            store_readings(home, readings([hour]))

    stop, tries = threading.Event(), []
    (busy := threading.Thread(target=keep_busy)).start()
    try:
        eventually(lambda: Snapshot(home, READINGS).count() > 2)
        slowly = lambda snapshot: tries.append(snapshot) or time.sleep(0.5)  # noqa: E731
        assert store_readings(home, readings([0]), slowly).added == 1
    finally:
        stop.set()
        busy.join()
    assert len(tries) <= 4


def test_a_writer_that_slept_through_the_log_being_cleaned_commits_nothing(home, monkeypatch):
    monkeypatch.setitem(logs._CONFIGURATION, "delta.logRetentionDuration", "interval 0 seconds")
    stale = next(attempts(home, READINGS))
    for hour in range(45):
        store_readings(home, readings([hour]))
    assert not (home.tables / f"readings/_delta_log/{1:020}.json").exists()
    assert not stale.commit([], {"offset": 7})
    assert Snapshot(home, READINGS).count() == 45


def test_replaced_files_outlast_their_readers_and_are_then_deleted(home, monkeypatch):
    def files():
        return sum(name.endswith(".parquet") for name in places.names(home.tables / "readings"))

    monkeypatch.setattr(merging, "_SLICE_BYTES", 100)
    for hour in range(20):
        store_readings(home, readings([hour]).set_column(0, "structure", [[f"B{hour % 7}"]]))
    reader = Snapshot(home, READINGS)
    delta.compact(home, READINGS)
    merging.sweep(home, READINGS)
    assert (len(reader.read()), files()) == (20, 21)
    monkeypatch.setattr(merging, "_UNUSED_S", 0)
    merging.sweep(home, READINGS)
    rows = Snapshot(home, READINGS).read()
    assert (len(rows), files(), rows) == (20, 1, rows.sort_by("structure"))


def test_a_removed_row_stays_removed_when_only_the_small_files_are_merged(home):
    def write(rows):
        assert commit_rows(next(attempts(home, CONSUMERS)), CONSUMERS.rows(rows))

    write([{"consumer": str(number), "status": "running"} for number in range(20_000)])
    for number in range(15):
        write([{"consumer": str(number)}])
    snapshot = Snapshot(home, CONSUMERS)
    assert (snapshot.count(), max(part.rows for part in snapshot.parts)) == (19_985, 20_000)
    assert len(snapshot.parts) < 10


def test_a_home_of_a_newer_format_is_refused(home):
    places.make_folder(home.tables)
    places.put(home.tables / "format-2", b"")
    with pytest.raises(fissura.FissuraError, match="newer Fissura, in format-2"):
        Home.at(home.path)


def test_a_read_of_some_structures_skips_the_files_of_others(home):
    for name in "ABC":
        store_readings(home, readings([0]).set_column(0, "structure", [[name]]))
    snapshot = Snapshot(home, READINGS)
    for names in ([], ["B"], ["B", "C"]):
        assert len(list(snapshot.row_groups(keys.among("structure", names)))) == len(names)
        assert len(snapshot.read(within=~keys.among("structure", names))) == 3 - len(names)
