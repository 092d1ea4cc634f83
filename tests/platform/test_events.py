from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fissura
from fissura.cracks import queries
from fissura.cracks.register import cracks
from fissura.media.archives import Upload
from fissura.trends.events import Event, derive
from fissura.trends.series import DAY_S
from support import samples

START = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def load(home, tmp_path):
    def load(values, header="opening_mm", hours=24, first_hour=0, **columns):
        times = (START + timedelta(hours=first_hour + n * hours) for n in range(len(values)))
        lines = [f"time,{header}", *map("{},{}".format, times, values)]
        samples.write(tmp_path, {"f.csv": "\n".join(lines)})
        how = fissura.Columns(**columns)
        fissura.import_readings(tmp_path / "f.csv", structure="B", columns=how, home=home)

    return load


@pytest.fixture
def log(home):
    return lambda kind, time, **more: fissura.add_event(
        kind, structure="B", time=time, home=home, **more
    )


def movement(home):
    (row,) = queries.assessments(home)
    (gauge,) = queries.history_of(home, row["structure"], row["crack"]).gauges
    return gauge.followed.series["mm"].tolist()


def assessment(home):
    (row,) = queries.assessments(home)
    return row


@pytest.mark.parametrize("late", [True, False])
def test_a_gauge_that_was_re_zeroed_twice(home, tmp_path, load, late):
    events = (
        "structure;sensor;date;event\nB;opening;2025-01-03;Re-zero\nB;opening;2025-01-05;rezero"
    )
    samples.write(tmp_path, {"events.csv": events})
    steps = [
        lambda: load([0.0, 0.4, 0.0, 0.3, 0.0, 0.1]),
        lambda: fissura.import_events(tmp_path / "events.csv", home=home),
    ]
    for step in steps if late else steps[::-1]:
        step()
    assert (movement(home), assessment(home)["movement_mm"]) == ([0, 0.4, 0.4, 0.7, 0.7, 0.8], 0.8)
    assert [row["opening_mm"] for row in samples.rows(home, "readings")] == [0, 0.4, 0, 0.3, 0, 0.1]
    again = fissura.import_events(tmp_path / "events.csv", home=home)
    assert (again["added"], again["duplicates"]) == (0, 2)


@pytest.mark.parametrize(("zero", "expected"), [(None, [0, 1, 3, 5]), (5000, [0, 1, 4, 6])])
def test_earlier_digits_keep_the_earlier_factor(home, load, log, zero, expected):
    load([5000, 5100, 5200, 5300], "Digits_1")
    assert "no calibration" in assessment(home)["reasons"]
    log("calibration", "2024-06-01", factor=0.01, zero=5000)
    log("calibration", "2025-01-03", factor=0.02, zero=zero)
    assert movement(home) == expected


def test_zion_s_digits_convert_to_what_its_logger_computed(real_data, tmp_path):
    header = "time,kind,factor,quadratic\n"
    samples.write(tmp_path, {"e.csv": header + "2019-11-01,calibration,0.02746,7.74e-8"})
    file = real_data / "sensors/zion-toa5/eng_data_20200130_0830.csv"
    how = fissura.Columns(values=("Digits_Lower",))
    fissura.trend(file, columns=how, events=tmp_path / "e.csv", series=tmp_path / "digits.csv")
    fissura.trend(file, columns=fissura.Columns(values=("Disp_Lower",)), series=tmp_path / "mm.csv")
    ours, theirs = (pd.read_csv(tmp_path / name) for name in ("digits.csv", "mm.csv"))
    # What is left is the logger's correction for temperature.
    left = ours["movement_mm"] - theirs["movement_mm"]
    line = np.polyval(np.polyfit(ours["temperature_c"], left, 1), ours["temperature_c"])
    assert np.abs(left - line).max() < 0.01


@pytest.mark.parametrize(("kind", "movement_mm"), [("rezero", 0), ("step", -0.5)])
def test_a_step_stays_open_until_a_person_explains_it(home, load, log, kind, movement_mm):
    noise = np.random.default_rng(0).normal(0, 0.003, 24 * 40)
    load(noise + 0.5 * (np.arange(24 * 40) < 24 * 20 + 14), hours=1)
    assert assessment(home)["status"] == "step"
    assert "stepped -0.50 mm on 2025-01-21" in assessment(home)["reasons"]
    event = log(kind, "2025-01-21")  # The date alone, though the jump was at 14:00.
    assert assessment(home)["step_since"] is None
    assert assessment(home)["movement_mm"] == pytest.approx(movement_mm, abs=0.02)
    fissura.withdraw(event["import_id"], home=home)
    assert assessment(home)["status"] == "step"


def test_a_new_sensor_carries_on_the_old_one_s_series(home, load, log):
    load([7.0, 7.1, 7.2], sensor="old")
    load([30.0, 30.1], first_hour=72, sensor="new")
    fissura.set_crack("B", "c", sensor="old", width_mm=0.1, home=home)
    log("replaced", "2025-01-04", crack="c", replacement="new")
    assert movement(home) == [0, 0.1, 0.2, 0.2, 0.3]
    load([30.2, 30.3, 30.4], first_hour=120, sensor="new")
    load([30.5], first_hour=192, sensor="new")
    row = assessment(home)
    assert (row["crack"], row["sensor"], row["width_mm"]) == ("c", "new", 0.8)


def test_a_measured_width_replaces_the_guess_that_nothing_moved(home, load, log):
    load([1.0, 1.1, 0.0, 0.1])
    log("rezero", "2025-01-03", width_mm=0.5)
    assert assessment(home)["width_mm"] == 0.6
    fissura.set_crack("B", "opening", width_mm=0.2, home=home)
    assert (movement(home), assessment(home)["width_mm"]) == ([0, 0.1, 0.3, 0.4], 0.6)


def test_a_repair_ends_the_alerts_and_the_width_starts_again(home, load, log):
    load([1.0, 1.5, 2.0, 2.5, 3.0])
    fissura.set_crack("B", "opening", width_mm=0.2, home=home)
    assert assessment(home)["status"] == "over_limit"
    log("repair", "2025-01-06", crack="opening")
    assert assessment(home)["reasons"] == "No readings since the repair on 2025-01-06."
    load([9.0, 9.05], first_hour=144)
    row = assessment(home)
    assert (row["width_mm"], row["over_limit_since"], row["growing_since"]) == (0.05, None, None)


@pytest.mark.parametrize(
    ("kind", "time", "more", "message"),
    [
        ("party", "2025-01-01", {}, "not a kind of event"),
        ("rezero", "soon", {}, "not a time"),
        ("rezero", "2999-01-01", {}, "in the future"),
        ("rezero", "04.08.21", {}, "--date-order"),
        ("rezero", "2025-01-01", {"factor": 2}, "takes no factor"),
        ("calibration", "2025-01-01", {}, "needs its factor"),
        ("rezero", "2025-01-01", {}, "--sensor"),
    ],
)
def test_a_mistaken_event_is_refused(home, log, kind, time, more, message):
    with pytest.raises(fissura.FissuraError, match=message):
        log(kind, time, **more)
    assert not home.path.exists()


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    days=st.lists(
        st.tuples(
            st.integers(-300, 300),
            st.sampled_from([None, None, "rezero", "replaced", "calibration"]),
        ),
        min_size=1,
        max_size=20,
    ),
    factors=st.lists(st.sampled_from([0.5, 1.25, 2.0]), min_size=20, max_size=20),
    shuffle=st.randoms(),
)
def test_the_true_movement_comes_back_through_any_events_in_any_order(days, factors, shuffle):
    true_mm, read, events, factor = [0.0], [77.64], [], 1.0
    for day, (microns, kind) in enumerate(days, 1):
        is_anew = kind in ("rezero", "replaced")  # What moved that day cannot be known.
        factor = factors[day - 1] if kind == "calibration" else factor
        true_mm.append(true_mm[-1] + (0 if is_anew else microns / 1000))
        read.append(microns / 100 if is_anew else read[-1] + microns / 1000 / factor)
        if kind:
            events.append(Event(day * DAY_S - 60, kind, factor=None if is_anew else factor))
    shuffle.shuffle(events)
    raw = {"time_s": np.arange(len(read)) * float(DAY_S), "mm": np.array(read)}
    assert derive(raw, events, None)[0]["mm"] == pytest.approx(true_mm, abs=1e-6)


def test_a_table_of_events_reads_each_structure_s_sensors_once(home, load, monkeypatch):
    load([0, 1])
    asked, sensors_by_crack = [], cracks.sensors_by_crack
    monkeypatch.setattr(
        cracks, "sensors_by_crack", lambda *a: asked.append(a) or sensors_by_crack(*a)
    )
    text = "date,kind\n" + "".join(f"2025-02-{day:02},rezero\n" for day in range(1, 21))
    result = fissura.import_events(Upload("e.csv", text.encode()), structure="B", home=home)
    assert (result["added"], len(asked)) == (20, 1)


def test_exported_events_are_imported_as_they_were(home, log, tmp_path):
    log("rezero", "2025-01-03", sensor="g")
    log("repair", "2025-01-05 00:00", crack="c", width_mm=0.05)
    fissura.export("events", tmp_path / "events.xlsx", home=home)
    result = fissura.import_events(tmp_path / "events.xlsx", home=home)
    assert (result["added"], result["duplicates"]) == (0, 2)
