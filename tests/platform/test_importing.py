import itertools

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fissura
import fissura_jobs
from fissura import Columns
from fissura.cracks import checkpoints, queries, sources
from fissura.cracks.refreshing import refresh
from fissura.readings import piles
from fissura.readings.logger_files import read_logger_file
from fissura.readings.storing import store_readings
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS, CHECKPOINTS
from fissura.trends.series import DAY_S
from fissura_streaming.simulation.cracks import stable_crack
from support import samples

ODD = "Zeitpunkt,ch1,ch2,level\n2025-01-{0:02} 12:00,0.01,5,231.4\n"


@pytest.fixture
def load(home, tmp_path):
    def load(text, name="f.csv", structure="B", afresh=False, dry_run=False, **columns):
        return fissura.import_readings(
            samples.write(tmp_path, {name: text}) / name,
            structure=structure,
            columns=Columns(**columns),
            afresh=afresh,
            dry_run=dry_run,
            home=home,
        )

    return load


def stored(home, *columns):
    return sorted(tuple(row[c] for c in columns) for row in samples.rows(home, "readings"))


def test_a_mapping_is_given_once_and_only_for_its_structure(home, load):
    load(
        ODD.format(1), time="Zeitpunkt", values=("ch1",), unit="in", drivers=("level",), zone="+02"
    )
    result = load(ODD.format(2))
    assert "as for earlier files" in result["notes"][0]
    load(ODD.format(3).replace("level", "level,more").replace("231.4", "231.4,1"))
    rows = stored(home, "sensor", "opening_mm", "drivers")
    assert rows == [("ch1", 0.254, '{"level": 231.4}')] * 3
    assert {time.hour for (time,) in stored(home, "time")} == {10}
    for other in ({"structure": "C"}, {"afresh": True}):
        assert "--time" in load(ODD.format(4), **other)["rejected"][0]["reason"]


def test_files_that_were_of_two_gauges_must_say_which(load):
    for day, sensor in enumerate("ab", 1):
        load(f"time,opening_mm\n2025-01-0{day},1", sensor=sensor)
    assert "a, b. Say which" in load("time,opening_mm\n2025-01-03,1")["rejected"][0]["reason"]


def test_a_dry_run_shows_what_was_understood_and_writes_nothing(home, load):
    result = load("time,Crack 1 (in),Temp (°F)\n2025-01-01,0.1,50\nsoon,1,1", dry_run=True)
    (gauge,) = result["understood"]
    understood = [gauge[name] for name in ("sensor", "unit", "temperature", "readings", "zone")]
    assert understood == ["Crack 1", "in", "Temp (°F)", 1, "UTC"]
    assert (result["added"], len(result["rejected"]), home.path.exists()) == (0, 1, False)


@pytest.mark.parametrize(
    ("given", "structure_s", "zone", "hour"),
    [
        ("+01:00", "Asia/Tokyo", "+01:00", 11),
        (None, "Asia/Tokyo", "Asia/Tokyo", 3),
        (None, None, "UTC", 12),
    ],
)
def test_a_local_clock_is_in_the_zone_given_else_the_structure_s(
    home, load, given, structure_s, zone, hour
):
    fissura.set_structure("B", zone=structure_s, home=home)
    result = load("time,opening_mm\n2025-01-01 12:00,1", zone=given)
    assert result["notes"][0].endswith(f"read as {zone}.")
    assert stored(home, "time")[0][0].hour == hour


def test_two_bridges_with_the_same_column_have_two_sensors(home, load):
    for structure, mm in (("A", 1), ("B", 2)):
        assert load(f"time,Disp_Lower (mm)\n2025-01-01,{mm}", structure=structure)["added"] == 1
    assert stored(home, "structure", "sensor") == [("A", "Disp_Lower"), ("B", "Disp_Lower")]


def test_a_download_that_repeats_the_earlier_rows(home, load):
    load("time,opening_mm\n2025-01-01,1\n2025-01-02,2")
    result = load("time,opening_mm\n2025-01-01,1\n2025-01-02,2.5\n2025-01-03,3")
    assert (result["added"], result["duplicates"]) == (1, 1)
    assert "reads 2.5 mm, but 2.0 mm is stored" in result["rejected"][0]["reason"]
    before = fissura.status(home=home)
    load("time,opening_mm\n2025-01-01,1\n2025-01-02,2.5\n2025-01-03,3")
    assert fissura.status(home=home) == before


def test_a_header_alone_adds_nothing_and_says_so(load):
    result = load("time,opening_mm\n")
    assert (result["added"], result["rejected"]) == (0, [])
    assert result["notes"][-1].endswith("holds no readings.")


@pytest.mark.parametrize("order", [1, -1])
def test_the_zion_downloads_store_each_reading_once(home, real_data, order):
    files = sorted((real_data / "sensors/zion-toa5").glob("eng_data*"))[::order]
    assert fissura.import_readings(files, structure="Zion", home=home)["rejected"] == []
    counts = pd.Series([sensor for (sensor,) in stored(home, "sensor")]).value_counts()
    assert (counts["Disp_Lower"], counts["Disp_Upper"]) == (8029, 8029)
    alerts = [a for a in fissura.status(home=home)["alerts"] if a["kind"] != "no_data"]
    assert [(a["crack"], a["kind"]) for a in alerts] == [("Disp_CTRL", "sensor_fault")]
    assert "thermistor reads -167 °C" in queries.assessments(home)[0]["reasons"]


def test_a_second_gauge_with_the_same_headers_is_not_mixed_in(home, real_data):
    files = sorted((real_data / "sensors/rock-slovenia").iterdir())
    result = fissura.import_readings(files, structure="Rock", home=home)
    assert result["added"] == 11_450
    assert "--sensor" in result["rejected"][0]["reason"]


def test_a_withdrawn_import_is_hidden_and_the_file_can_be_imported_correctly(home, load):
    text = "time,opening_mm\n" + "".join(f"2025-01-{day:02},{day / 10}\n" for day in range(1, 6))
    load("time,opening_mm\n2024-12-31,0", "kept.csv")
    load(text, unit="in")
    assert fissura.withdraw("f.csv", home=home)["hidden"] == 5
    assert fissura.status(home=home)["tables"]["readings"] == 1
    assert queries.assessments(home)[0]["movement_mm"] == 0
    assert load(text)["added"] == 5  # The mistaken unit is forgotten too.
    assert queries.assessments(home)[0]["movement_mm"] == 0.5
    for name in ("f.csv", "kept.csv"):
        fissura.withdraw(name, home=home)
    assert (stored(home, "time"), queries.assessments(home)) == ([], [])
    assert load(text)["added"] == 5
    assert [one["withdrawn"] for one in fissura.list_imports(home=home)] == [True] * 3 + [False]


def test_a_withdrawn_ingest_is_hidden_and_a_withdrawn_correction_is_undone(home, tmp_path):
    def shown():
        tables = fissura.status(home=home)["tables"]
        counts = [tables[name] for name in ("files", "taps")]
        return [row["structure"] for row in queries.assessments(home)], counts

    folder = samples.write(tmp_path / "in", {"a.wav": samples.recording()})
    for name in "AB":
        fissura_jobs.ingest(folder, structure=name, home=home)
    first, second = fissura.list_imports(home=home)
    assert shown() == (["B"], [1, 3])
    fissura.withdraw(second["import_id"], home=home)
    assert shown() == (["A"], [1, 3])
    fissura.withdraw(first["import_id"], home=home)
    assert (shown(), samples.rows(home, "taps")) == (([], [0, 0]), [])
    assert fissura_jobs.ingest(folder, structure="C", home=home)["files"] == 1
    assert shown() == (["C"], [1, 3])


def growing_readings():
    series = stable_crack(1, 500, 4, wander_mm=0.005)
    days = (series["time_s"] - series["time_s"][0]) / DAY_S
    frame = {
        "time": series["time_s"].astype("datetime64[s]"),
        "opening_mm": series["mm"] + (days - 420).clip(0) / 100 + 0.4 * (days > 100),
        "temperature_c": series["temperature_c"],
    }
    return samples.readings_of(
        read_logger_file(pd.DataFrame(frame).to_csv().encode(), "f.csv", "B", Columns())
    )


def assessed(home, pieces):
    rezeroed = growing_readings()["time"][801].as_py().isoformat()
    fissura.set_crack("B", "c", sensor="opening", width_mm=0.1, home=home)
    fissura.add_event("rezero", structure="B", sensor="opening", time=rezeroed, home=home)
    for piece in pieces:
        store_readings(home, piece)
        refresh(home)
    (row,) = queries.assessments(home)
    return {k: v for k, v in row.items() if k not in ("revision", "recorded_at")}


def test_live_and_late_readings_give_the_assessment_of_one_import(home, tmp_path):
    rows = growing_readings()
    live = [rows[start : start + 37] for start in range(1500, len(rows), 37)]
    pieces = [rows[:300], rows[500:1500], *live[:5], rows[300:500], *live[4:]]
    whole = assessed(Home.at(tmp_path / "whole"), [rows])
    assert all(whole[f"{kind}_since"] for kind in ("growing", "over_limit"))
    assert "It stepped" in whole["reasons"]
    numbers = {k: pytest.approx(v) for k, v in whole.items() if isinstance(v, float)}
    assert assessed(home, pieces) == whole | numbers


def test_a_reading_in_time_order_does_not_read_the_history(home, monkeypatch):
    rows, read = growing_readings(), []
    portions = checkpoints.portions

    def counted(pile):
        read.append(sum(map(len, pile)))
        return portions(pile)

    monkeypatch.setattr(checkpoints, "portions", counted)
    for piece in (rows[1:-2], rows[-2:-1], rows[-1:], rows[:1]):
        store_readings(home, piece)
        refresh(home)
    assert (max(read[1:3]) <= 5, read[3]) == (True, len(rows))


def test_headers_in_other_letter_case_keep_their_sensor_and_mapping(home, load):
    load("time,Pier A\n2025-01-01,1", values=("Pier A",), unit="in")
    load("TIME,PIER A\n2025-01-02,1")
    assert stored(home, "sensor", "opening_mm") == [("Pier A", 25.4)] * 2


def test_a_folder_stands_for_its_logger_files(home, tmp_path):
    text = "time,opening_mm\n2025-01-0{},1"
    files = {
        "a.CSV": text.format(1),
        "b.dat": text.format(2),
        "._a.CSV": "?",
        "~$c.xlsx": "?",
        "p.jpg": "?",
    }
    result = fissura.import_readings(
        samples.write(tmp_path / "in", files), structure="B", home=home
    )
    assert (result["added"], result["rejected"]) == (2, [])


def test_a_mistyped_sensor_is_pointed_out(home, load):
    load("time,opening_mm\n2025-01-01,1", sensor="cm-3")
    assert "notes" not in fissura.set_crack("B", "c", sensor="cm-3", home=home)
    (note,) = fissura.set_crack("B", "c", sensor="cm3", home=home)["notes"]
    assert note == "B has no readings from cm3 yet, only from: cm-3."


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(
    cuts=st.lists(st.integers(1, 1999), min_size=1, max_size=3),
    shuffle=st.randoms(),
    slice_rows=st.integers(50, 900),
)
def test_readings_stored_in_any_batches_are_assessed_as_all_at_once(
    tmp_path_factory, cuts, shuffle, slice_rows
):
    rows, ends = growing_readings(), [0, *sorted(cuts), None]
    pieces = [rows[start:end] for start, end in itertools.pairwise(ends)]
    shuffle.shuffle(pieces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(piles, "SLICE_ROWS", slice_rows)
        in_batches = assessed(Home.at(tmp_path_factory.mktemp("batches")), pieces)
    whole = assessed(Home.at(tmp_path_factory.mktemp("whole")), [rows])
    assert all(whole[f"{kind}_since"] for kind in ("growing", "over_limit"))
    assert in_batches == whole | {
        k: pytest.approx(v) for k, v in whole.items() if isinstance(v, float)
    }


def test_many_portions_of_digits_without_a_calibration_say_so(home, load, monkeypatch):
    monkeypatch.setattr(piles, "SLICE_ROWS", 5)
    load("time,digits\n" + "".join(f"2025-01-{day:02},5000\n" for day in range(1, 29)))
    assert "no calibration" in queries.assessments(home)[0]["reasons"]


def test_structures_that_are_assessed_in_several_lots_all_keep_their_folds(home, monkeypatch):
    monkeypatch.setattr(sources, "_STRUCTURES_AT_ONCE", 2)
    rows = growing_readings()
    for name in "ABC":
        store_readings(home, rows.set_column(0, "structure", [[name] * len(rows)]))
    refresh(home)
    for table in (ASSESSMENTS, CHECKPOINTS):
        assert sorted(Snapshot(home, table).read()["structure"].to_pylist()) == [*"ABC"]
    assert {alert["structure"] for alert in fissura.status(home=home)["alerts"]} == {*"ABC"}
