"""What the pages are given: the worklist, the charts' points, typed readings and inches."""

import numpy as np
import pytest

import fissura
from fissura.cracks import queries, sparklines
from fissura.cracks.evidence import Gauge
from fissura.cracks.panels import Panel
from fissura.cracks.steps import unexplained
from fissura.cracks.thinning import Span, thinned, whole_span
from fissura.cracks.worklist import as_of_now, matching, worklist
from fissura.lengths import INCH, MM
from fissura.trends.following import Setup, follow
from support import samples


def test_zooming_from_ten_years_to_an_hour_keeps_the_peaks():
    time_s = np.arange(0, 10 * 365 * 86_400, 300.0)
    time_s = time_s[(time_s < 2e8) | (time_s > 2.1e8)]
    mm = np.random.default_rng(0).normal(0, 0.01, len(time_s))
    mm[[123_456, 123_458]] = 9, -9
    panel = Panel("g", "Width", {"read": {"time_s": time_s, "mm": mm}}, {}, [], patience_s=3600)
    peak_s = time_s[123_456]
    for span in (whole_span([panel]), *(Span(peak_s - s, peak_s + s) for s in (1e7, 1e5, 1800))):
        drawn = thinned(panel, span).series["read"]
        assert len(drawn["mm"]) < 1500
        assert (np.nanmax(drawn["mm"]), np.nanmin(drawn["mm"])) == (9, -9)
        assert np.isnan(drawn["mm"]).sum() == (span.end_s > 2e8)
    assert drawn["mm"].tolist() == mm[123_449:123_463].tolist()


def test_the_worklist_puts_unknown_above_fine_and_takes_a_search_literally(home, tmp_path):
    gauges = {"fine": (0.1, 0), "silent": (0.1, 9), "wide": (0.5, 0), "wider.*": (0.9, 9)}
    for name, (width_mm, days_ago) in gauges.items():
        logged = samples.logger_file(tmp_path / "f.csv", np.linspace(0, 0.02, 80), days_ago)
        fissura.import_readings(logged, structure=name, home=home)
        fissura.set_crack(name, "c", sensor="opening", width_mm=width_mm, limit_mm=0.3, home=home)
    fissura.set_structure("bare", name="Old Mill", home=home)
    listed = worklist(home)
    assert [(row["structure"], row["status"]) for row in listed.to_pylist()] == [
        ("wider.*", "over_limit"),
        ("wide", "over_limit"),
        ("silent", "no_data"),
        ("bare", "no_data"),
        ("fine", "too_early"),
    ]
    assert "overdue" in as_of_now(listed)[2]["reasons"]
    assert sparklines.decode(listed["sparkline"][1].as_py())[[0, -1]] == pytest.approx(
        [0.5, 0.52], abs=0.006
    )
    assert matching(listed, ".*")["structure"].to_pylist() == ["wider.*"]
    assert matching(listed, "mill OLD")["rank"].to_pylist() == [4]


def test_widths_typed_in_any_order_stay_widths(home):
    def typed(time, mm):
        return fissura.add_reading("B", "pier", time=time, mm=mm, home=home)

    fissura.set_structure("B", zone="Europe/Paris", home=home)
    typed("2025-06-01 12:00", 0.25)
    earlier = typed("2024-06-01", 0.2)
    (row,) = queries.assessments(home)
    assert (row["width_mm"], row["last_seen"].hour, row["confirmed"]) == (0.25, 10, True)
    typed("2024-12-01", 0.22)
    fissura.withdraw(earlier, home=home)
    assert queries.assessments(home)[0]["width_mm"] == 0.25
    for time, mm, why in [
        ("2025-06-01 12:00", 0.3, "Another value"),
        ("2999-01-01", 0.3, "future"),
        ("2025-07-01", -1, "0 mm or more"),
        ("2025-07-01", None, "needs a value"),
        ("", 1, "needs a value"),
    ]:
        with pytest.raises(fissura.FissuraError, match=why):
            typed(time, mm)


@pytest.mark.parametrize(
    ("sentence", "in_inches"),
    [
        (
            "cm-3: 0.254 mm, over the 0.305 mm warning",
            "cm-3: 0.0100 inch, over the 0.0120 inch warning",
        ),
        ("2.54 mm a year (-0.254 to 5.08)", "0.1000 inch a year (-0.0100 to 0.2000)"),
        (
            "2.54 ± 0.254 mm in a photo of 2026-05-01",
            "0.1000 ± 0.0100 inch in a photo of 2026-05-01",
        ),
        ("stepped +2.54 mm, 3 time(s) before", "stepped +0.1000 inch, 3 time(s) before"),
        ("gauge-5 mm-7", "gauge-5 mm-7"),
    ],
)
def test_a_reason_in_inches(sentence, in_inches):
    assert (INCH.restate(sentence), MM.restate(sentence)) == (in_inches, sentence)


@pytest.mark.parametrize("hour", [0, 7, 13, 23])
def test_a_step_is_found_to_the_reading_among_larger_daily_swings(hour):
    time_s = 1.7e9 // 86_400 * 86_400 + 3600.0 * np.arange(24 * 200)
    rng, jump = np.random.default_rng(hour), 24 * 150 + hour
    celsius = 10 + 12 * (np.arange(len(time_s)) % 24 // 8 == 1) + rng.normal(0, 1, len(time_s))
    mm = -0.03 * celsius + 0.2 * (time_s >= time_s[jump]) + rng.normal(0, 0.004, len(time_s))
    followed = follow({"time_s": time_s, "mm": mm, "temperature_c": celsius}, Setup())
    assert [s.time.timestamp() for s in unexplained(Gauge("g", followed, True))] == [time_s[jump]]
