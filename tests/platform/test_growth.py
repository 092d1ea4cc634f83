import numpy as np
import pytest
from fissura.cracks.growth import estimate_growth
from scipy.signal import lfilter

from support import samples


def crack(seed, mm_per_year=0.0, days=730, step_mm=0.0):
    """Simulated: it follows the air with a lag of days, and its noise wanders for weeks."""
    rng = np.random.default_rng(seed)
    time = np.arange(0, days, 0.25)
    air = 10 * np.sin(2 * np.pi * time / 365.25) + lfilter(
        [1], [1, -0.95], rng.normal(size=len(time))
    )
    concrete = lfilter([0.2], [1, -0.8], air)
    wander = lfilter([1], [1, -0.99], rng.normal(0, 0.002, len(time)))
    opening = 77 - 0.01 * concrete + wander + mm_per_year * time / 365.25 + step_mm * (time > 400.4)
    return samples.gauge(time, opening, air + 10)


def test_seasons_are_not_growth_and_the_interval_holds_the_truth():
    results = [estimate_growth(crack(seed)) for seed in range(300)]
    assert sum(result.state == "stable" for result in results) >= 295
    assert 0.9 <= np.mean([result.low <= 0 <= result.high for result in results]) <= 0.995


@pytest.mark.parametrize(("mm_per_year", "state"), [(0.1, "growing"), (-0.1, "closing")])
def test_a_rate_is_found_under_larger_seasonal_movement(mm_per_year, state):
    result = estimate_growth(crack(0, mm_per_year))
    assert (result.state, result.rate) == (state, pytest.approx(mm_per_year, abs=0.02))


def test_half_a_year_is_too_early():
    result = estimate_growth(crack(0, days=180))
    assert (result.state, result.rate) == ("too_early", None)


def test_growth_that_began_last_month_is_not_called_stable():
    gauge = crack(0)
    days = gauge.time_s / 86_400
    opening = gauge.opening_mm + np.maximum(days - 690, 0) / 365.25
    assert estimate_growth(samples.gauge(days, opening, gauge.temperature_c)).state != "stable"


def test_a_step_is_named_and_is_no_rate():
    result = estimate_growth(crack(0, step_mm=0.5))
    ((time_s, mm),) = result.steps
    assert (result.state, time_s / 86_400, mm) == ("stable", 400, pytest.approx(0.5, abs=0.06))


def test_a_broken_thermistor_does_not_move_the_rate():
    gauge = crack(0, 0.1)
    broken = np.where(gauge.time_s > 600 * 86_400, -167, gauge.temperature_c)
    result = estimate_growth(samples.gauge(gauge.time_s / 86_400, gauge.opening_mm, broken))
    assert result.rate == pytest.approx(0.1, abs=0.03)


def test_an_inspector_s_two_readings_a_year_show_growth():
    days = np.arange(12) * 182.6
    opening = 0.1 * days / 365.25 + np.random.default_rng(0).normal(0, 0.01, 12)
    assert estimate_growth(samples.gauge(days, opening)).state == "growing"


def test_a_gauge_that_never_changes_is_not_called_stable():
    assert estimate_growth(samples.gauge(np.arange(730), 1.0)).state == "too_early"
