import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fissura.trends.following import Checkpoint, Setup, follow
from fissura.trends.noise import whiten
from fissura.trends.series import DAY_S, YEAR_S, take
from fissura_streaming.simulation.cracks import stable_crack

SEEDS = range(8)


def crack(seed=0, days=900, per_day=4):
    return stable_crack(seed, days, per_day, wander_mm=0.008)


def age(series):
    return (series["time_s"] - series["time_s"][0]) / DAY_S


def plus(series, mm):
    return series | {"mm": series["mm"] + mm}


def ramp(series, mm_per_year, from_day=0):
    return plus(series, mm_per_year * np.maximum(age(series) - from_day, 0) / 365.25)


def fold(series, **setup):
    return follow(series, Setup(**setup)).now.fold


def alarms(series):
    start_s = series["time_s"][0]
    return [(alarm.kind, (alarm.time_s - start_s) / DAY_S) for alarm in fold(series).alarms]


def kinds(series):
    return [kind for kind, _ in alarms(series)]


def visits(mm):
    jitter = np.random.default_rng(0).uniform(-15, 15, len(mm))
    return {
        "time_s": (15_000 + 182.6 * np.arange(len(mm)) + jitter).round() * DAY_S,
        "mm": np.array(mm),
    }


def test_whitening_matches_the_dense_covariance_on_uneven_times():
    rng = np.random.default_rng(0)
    time_s, rows = np.cumsum(rng.uniform(0.1, 9, 30)) * DAY_S, rng.normal(size=(2, 30))
    white, log_determinants = whiten(time_s, rows, np.array([3.0, 40]), np.array([0.5, 0.01]))
    covariance = 0.99 * np.exp(-np.abs(time_s - time_s[:, None]) / DAY_S / 40) + 0.01 * np.eye(30)
    assert white[:, 1] == pytest.approx(np.linalg.solve(np.linalg.cholesky(covariance), rows.T).T)
    assert log_determinants[1] == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_seasons_are_not_growth_and_the_interval_holds_the_truth():
    folds = [fold(stable_crack(seed, 800, 1)) for seed in range(100)]
    assert sum(f.growth.state == "stable" for f in folds) >= 95
    assert sum(len(f.alarms) for f in folds) <= 20
    assert 88 <= sum(f.growth.rate.low <= 0 <= f.growth.rate.high for f in folds) <= 99


@pytest.mark.parametrize(("mm_per_year", "state"), [(0.08, "growing"), (-0.08, "closing")])
@pytest.mark.parametrize("with_temperature", [True, False])
def test_a_rate_is_found_under_larger_seasonal_movement(mm_per_year, state, with_temperature):
    series = ramp(crack(days=1100), mm_per_year)
    if not with_temperature:
        del series["temperature_c"]
    growth = fold(series).growth
    assert (growth.state, growth.rate[0]) == (state, pytest.approx(mm_per_year, abs=0.02))


@pytest.mark.parametrize("seed", SEEDS)
def test_half_a_year_is_too_early(seed):
    result = fold(crack(seed, 180))
    assert (result.growth.state, result.alarms) == ("too_early", [])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("mm_a_day", "within_days"), [(0.05, 14), (0.2, 6), (3, 5)])
def test_a_new_gauge_on_a_fast_crack_alarms_within_days(seed, mm_a_day, within_days):
    (kind, day), *_ = alarms(ramp(crack(seed, 30, 24), 365 * mm_a_day))
    assert (kind, day <= within_days) == ("growing", True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("mm_per_year", "within_days"), [(1, 30), (10, 8), (200, 5)])
def test_growth_that_starts_is_caught_and_is_no_step(seed, mm_per_year, within_days):
    series = ramp(crack(seed, 600), mm_per_year, from_day=500.3)
    (kind, day), *_ = alarms(series)
    assert (kind, 500 < day <= 500 + within_days) == ("growing", True)
    assert set(kinds(series)) == {"growing"}
    assert fold(series).growth.rate[0] == pytest.approx(mm_per_year, rel=0.2)


def test_growth_that_stops_ends_its_alarm():
    series = ramp(ramp(crack(days=1100), 2, 500), -2, 600)
    assert (kinds(series), fold(series).growth.state) == (["growing"], "stable")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mm", [0.2, -5])
@pytest.mark.parametrize("day", [100.1, 500.5, 500.9])
def test_a_step_is_raised_within_three_days_and_is_no_rate(seed, mm, day):
    series = crack(seed, per_day=8)
    result = fold(plus(series, mm * (age(series) > day)))
    (alarm,) = result.alarms
    assert (alarm.kind, result.growth.state) == ("step", "stable")
    assert 0 < (alarm.time_s - series["time_s"][0]) / DAY_S - day <= 3


@pytest.mark.parametrize("day", [0.5, 1.5, 3.5, 8.5])
def test_a_step_in_a_gauge_s_first_days_is_raised_too(day):
    series = crack(days=60, per_day=24)
    assert kinds(plus(series, 2.0 * (age(series) > day))) == ["step"]


def test_a_shift_across_an_outage_is_a_step():
    series = crack()
    series = take(plus(series, 0.3 * (age(series) > 500)), abs(age(series) - 500) > 20)
    assert (kinds(series), fold(series).growth.state) == (["sensor_fault", "step"], "stable")


def test_a_water_level_explains_what_temperature_cannot():
    series = crack(per_day=1)
    level_m = 200 + np.interp(age(series), [0, 100, 200, 300, 600, 900], [0, 20, 5, 12, 0, 25])
    series = plus(series, 0.002 * (level_m - 200) ** 2)
    assert fold(series).growth.state != "stable"
    result = fold(series | {"driver:level_m": level_m})
    assert (result.growth.state, result.alarms) == ("stable", [])


def test_uneven_sampling_and_gaps_in_the_temperature_do_not_move_the_rate():
    series, rng = ramp(crack(days=1100), 0.1), np.random.default_rng(0)
    series["temperature_c"][(rng.random(4400) < 0.2) | (abs(age(series) - 700) < 40)] = np.nan
    growth = fold(take(series, rng.random(4400) < 0.5)).growth
    assert (growth.state, growth.rate[0]) == ("growing", pytest.approx(0.1, abs=0.02))


@pytest.mark.parametrize(
    ("mm", "state", "raised"),
    [
        ([0.2], "too_early", []),
        ([0.2, 0.3], "too_early", []),
        ([0.2, 3.0], "too_early", ["step"]),
        ([0.2, 0.2, 0.2, 0.2, 0.2], "stable", []),
        ([0.20, 0.30, 0.21, 0.31, 0.19], "stable", []),
        ([0.20, 0.31, 0.39, 0.52, 0.60], "growing", ["growing"]),
        ([0.2, 0.21, 0.2, 0.19, 0.2, 0.2, 0.9], "stable", ["step"]),
        ([0.2, 0.21, 0.2, 0.19, 0.2, 0.2, 0.4, 0.6, 0.8], "growing", ["step", "growing"]),
    ],
)
def test_an_inspector_s_few_readings_are_judged_at_once(mm, state, raised):
    assert (fold(visits(mm)).growth.state, kinds(visits(mm))) == (state, raised)


@pytest.mark.parametrize("per_day", [1, 4, 24])
@pytest.mark.parametrize("fault", ["stuck", "spike", "impossible", "thermistor", "silent"])
def test_a_faulty_sensor_is_no_crack_alarm(fault, per_day):
    series = crack(per_day=per_day)
    during, row = abs(age(series) - 520) < 20, int(500.5 * per_day)
    if fault == "stuck":
        series["mm"][during] = series["mm"][during][0]
    elif fault == "spike":
        series["mm"][row] += 3
    elif fault == "impossible":
        series["mm"][during] = 999.9
    elif fault == "thermistor":  # The logger's correction moves the opening with it.
        series["temperature_c"][during] = -167
        series["mm"][during] += 1.5
    else:
        series = take(series, ~during)
    ((kind, day),) = alarms(series)
    assert (kind, 500 <= day < 510) == ("sensor_fault", True)
    result = fold(series)
    assert (result.growth.state, result.health.fault) == ("stable", None)


def test_growth_is_still_caught_while_the_thermistor_is_dead():
    series = ramp(crack(), 3, from_day=700)
    series["temperature_c"][age(series) > 600] = -273
    assert kinds(series)[:2] == ["sensor_fault", "growing"]


def test_a_gauge_that_never_changes_is_not_called_stable():
    series = crack(per_day=1)
    result = fold(series | {"mm": np.ones(900)})
    assert (result.growth.state, "stuck" in result.health.fault.reason) == ("too_early", True)


def test_a_coarse_gauge_on_a_quiet_crack_is_not_stuck():
    series = stable_crack(0, 900, 24, wander_mm=0.002)
    assert kinds(series | {"mm": (series["mm"] / 8).round(2)}) == []


def test_the_forecast_brackets_the_day_on_which_the_limit_is_reached():
    series = ramp(crack(days=2500), 0.15)
    movement_mm = series["mm"] - series["mm"][0]
    reached_s = series["time_s"][np.argmax(movement_mm > 0.8)]
    expected_s, earliest_s, latest_s = fold(take(series, age(series) < 800)).growth.reaches(0.8)
    assert earliest_s <= expected_s <= latest_s
    assert earliest_s < reached_s < latest_s
    assert latest_s - earliest_s < 2.5 * YEAR_S


def eventful():
    series = ramp(crack(days=650), 2, 560)
    series = plus(series, 0.4 * (age(series) > 200.6) + 2.0 * (age(series) == 300.5))
    series["temperature_c"][abs(age(series) - 420) < 9] = np.nan
    return take(series, abs(age(series) - 480) > 12)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 2500), max_size=25))
def test_readings_in_any_batches_fold_as_they_do_at_once(cuts):
    series, setup = eventful(), Setup(installed_mm=0.1, thresholds_mm=[0.9, 0.3])
    whole, saved = follow(series, setup), None
    assert {alarm.kind for alarm in whole.now.fold.alarms} == {"step", "sensor_fault", "growing"}
    for end in [*sorted(cuts), len(series["time_s"])]:
        checkpoint = saved and Checkpoint.decode(saved)
        arrived = take(series, slice(end))
        after_s = checkpoint.fold.until_s if checkpoint else 0
        part = follow(take(arrived, arrived["time_s"] > after_s), setup, checkpoint)
        saved = part.checkpoint and part.checkpoint.encode()
        known = [a for a in whole.now.fold.alarms if a.time_s <= arrived["time_s"][-1]]
        assert part.now.fold.alarms == known  # So no alarm used a later reading.
    assert part.now.fold.growth.rate == pytest.approx(whole.now.fold.growth.rate)
    assert [s.since_s for s in part.now.spells] == [s.since_s for s in whole.now.spells]
    assert part.width_mm == whole.width_mm


def test_a_checkpoint_is_no_larger_after_ten_years_than_after_one():
    one, ten = (len(follow(crack(days=d), Setup()).checkpoint.encode()) for d in (365, 3650))
    assert ten < 1.15 * one


def wild_series(seed):
    """Any spacing, with outages, jumps, junk and causes that come and go."""
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 2, 3, 5, 12, 60, 400])
    gaps_s = rng.choice([60, 3600, DAY_S, 7 * DAY_S, 180 * DAY_S]) * rng.choice(
        [1, 1, 1, 1, 0.01, 30], count
    )
    moves = rng.normal(0, rng.choice([0, 0.001, 0.1, 5]), count) + rng.choice(
        [0, 3, 400], count, p=[0.97, 0.025, 0.005]
    )
    series = {
        "time_s": 1e9 + np.cumsum(gaps_s.clip(1, 400 * DAY_S)).round(),
        "mm": np.cumsum(moves),
    }
    for name in ("temperature_c", "driver:x"):
        values = rng.normal(10, rng.choice([0, 5, 100]), count)
        values[rng.random(count) < rng.choice([0, 0.3, 1])] = np.nan
        values[rng.integers(2 * count) :] = np.nan
        series[name] = values
    return series


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_series_folds_and_its_alarms_do_not_depend_on_later_readings(seed):
    series = wild_series(seed)
    whole = follow(series, Setup((), 0.1, [1.0]))
    assert np.isfinite(whole.now.fold.growth.rate or 0).all()
    assert len(whole.daily()["corrected_mm"]) <= len(series["mm"])
    start = take(series, slice(len(series["mm"]) // 2 + 1))
    early = fold(start)
    assert early.alarms == whole.now.fold.alarms[: len(early.alarms)]
    assert all(a.time_s >= early.until_s for a in whole.now.fold.alarms[len(early.alarms) :])
