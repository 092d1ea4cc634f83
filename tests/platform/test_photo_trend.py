from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from fissura.cracks.limits import limit_for
from fissura.cracks.photo_trend import assess_photos

START = datetime(2020, 6, 1, tzinfo=UTC)


def point(days, width_mm, change_mm=0.0, **others):
    return {
        "sha256": f"{days} {width_mm}",
        "time": START + timedelta(days),
        "width_mm": width_mm,
        "uncertainty_mm": 0.08,
        "finest_limit_mm": 0.15,
        "limited_by": "coarse",
        "baseline": "first",
        "change_mm": change_mm,
        "change_uncertainty_mm": 0.03,
    } | others


def assessed(*points):
    return assess_photos(list(points), limit_for({"limit_mm": 0.3}, {}), {})


@pytest.mark.parametrize(
    ("later", "stays"),
    [
        (point(365, 0.27), True),
        (point(365, 0.1, baseline="other spots"), True),
        (point(365, 0.1, finest_limit_mm=0.6), True),
        (point(365, 0.2), False),
    ],
    ids=["hovering", "elsewhere", "coarse", "clearly under"],
)
def test_only_a_good_photo_of_the_same_spots_ends_a_spell_over_the_limit(later, stays):
    assert assessed(point(0, 0.35), later)["over_limit_since"] == (START if stays else None)


def test_a_poor_photo_says_so_and_alarms_only_beyond_doubt():
    poor = {"finest_limit_mm": 0.9, "limited_by": "blurred", "uncertainty_mm": 0.3}
    row = assessed(point(0, 0.45, **poor))
    assert row["status"] == "damage_found"
    assert "0.45 ± 0.30 mm in a photo of 2020-06-01, too blurred for the 0.30 mm" in row["reasons"]
    assert assessed(point(0, 0.7, **poor))["status"] == "over_limit"


def test_a_photo_without_a_date_meets_the_limit_but_gives_no_rate():
    row = assessed(point(0, 0.1), point(0, 0.5, 0.4, time=None, measured_at=datetime.now(UTC)))
    assert (row["status"], row["rate_mm_per_year"]) == ("over_limit", None)


def test_what_winter_could_explain_is_growth_only_from_summer_to_summer():
    assert assessed(point(0, 0.1), point(183, 0.2, 0.1))["trend"] == "too_early"
    assert assessed(point(0, 0.1), point(365, 0.2, 0.1))["trend"] == "growing"
    assert assessed(point(0, 0.1), point(20, 0.6, 0.5))["trend"] == "growing"


def test_the_interval_holds_the_rate_of_simulated_cracks():
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        days, rate = np.sort(rng.uniform(0, 1500, 5)), rng.uniform(0, 0.2)
        season = rng.normal(0, 0.05, 2) @ [f(days / 365.25 * 2 * np.pi) for f in (np.sin, np.cos)]
        changes = rate * days / 365.25 + season + rng.normal(0, 0.021, 5)
        row = assessed(*(point(day, 0.1, mm) for day, mm in zip(days, changes, strict=True)))
        held.append(row["rate_low"] < rate < row["rate_high"])
    assert 0.91 < np.mean(held) < 0.99
