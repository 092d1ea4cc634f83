import threading
from datetime import UTC, datetime, timedelta

import pytest

import fissura
from fissura.readings.storing import store_readings
from fissura.store import logs, places
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import READINGS, TABLES
from support import commands, samples


def test_a_home_is_the_same_after_a_backup_and_a_restore(demo_home, any_home, tmp_path):
    kept, back = f"{any_home.path} kept", Home(tmp_path / "back")
    commands.fissura("backup", kept, "--home", demo_home.path)
    commands.fissura("restore", kept, "--home", back.path)
    for table in TABLES.values():
        assert (
            Snapshot(back, table).dataset.to_table()
            == Snapshot(demo_home, table).dataset.to_table()
        )
    tap = samples.write(tmp_path, {"a.wav": samples.recording()}) / "a.wav"
    answers = [fissura.inspect(tap, home=home) for home in (demo_home, kept, back)]
    assert answers[0][0]["model"] == "tap/1"
    assert answers[0] == answers[1] == answers[2]
    assert fissura.set_crack("SIM-1", "pier-2", limit_mm=9, home=back)["changed"]
    assert "not empty" in commands.fissura("restore", kept, "--home", back.path, exits=2)["error"]


def test_a_backup_beside_a_busy_writer_has_the_rows_of_its_offset(any_home, tmp_path, monkeypatch):
    def write(hour):
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
        rows = READINGS.rows([{"structure": "B", "sensor": "s", "time": time, "opening_mm": 1.0}])
        store_readings(any_home, rows, lambda _: {"offset": hour})

    def keep_writing():
        for hour in range(2, 100_000):
            if stop.is_set():
                break
            write(hour)

    monkeypatch.setitem(logs._CONFIGURATION, "delta.logRetentionDuration", "interval 1 seconds")
    write(1)
    stop, offsets = threading.Event(), [0]
    (writer := threading.Thread(target=keep_writing)).start()
    try:
        while offsets[-1] < 90 and writer.is_alive():
            copy = Home.at(fissura.backup(tmp_path / str(len(offsets)), home=any_home)["home"])
            offsets.append(Snapshot(copy, READINGS).mark("offset"))
            assert len(Snapshot(copy, READINGS).read()) == offsets[-1]
    finally:
        stop.set()
        writer.join()
    assert offsets[-1] >= 90


def test_a_copy_that_was_cut_short_does_not_open_until_it_is_finished(home, tmp_path, monkeypatch):
    fissura.set_structure("B-12", home=home)
    with monkeypatch.context() as patch:
        patch.setattr(places, "files_below", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            fissura.backup(tmp_path / "copy", home=home)
    with pytest.raises(fissura.FissuraError, match="cut short"):
        fissura.status(home=tmp_path / "copy")
    fissura.backup(tmp_path / "copy", home=home)
    assert fissura.status(home=tmp_path / "copy")["tables"]["structures"] == 1
