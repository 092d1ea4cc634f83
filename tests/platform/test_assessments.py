import pytest

import fissura
import fissura_jobs
from fissura.cracks import queries
from fissura.readings import importing
from support import samples, walls


def imported(home, tmp_path, structure, openings_mm, sensor="s", **options):
    path = samples.logger_file(tmp_path / "f.csv", openings_mm, **options)
    fissura.import_readings(
        path, structure=structure, columns=fissura.Columns(sensor=sensor), home=home
    )


def alerts(home):
    return [(a["structure"], a["crack"], a["kind"]) for a in fissura.status(home=home)["alerts"]]


def test_width_is_the_installed_width_plus_movement(home, tmp_path):
    imported(home, tmp_path, "B", [77.64, 77.8, 77.8])
    (row,) = queries.assessments(home)
    assert (row["crack"], row["confirmed"], row["width_mm"], row["movement_mm"]) == (
        "s",
        False,
        None,
        0.16,
    )
    fissura.set_crack("B", "pier", sensor="s", width_mm=0.2, limit_mm=0.3, home=home)
    (row,) = queries.assessments(home)
    assert (row["crack"], row["confirmed"], row["width_mm"]) == ("pier", True, 0.36)
    assert row["reasons"].startswith("0.36 mm, over the 0.30 mm limit")
    assert alerts(home) == [("B", "pier", "over_limit")]
    fissura.set_crack("B", "pier", limit_mm=0.4, home=home)
    assert alerts(home) == []
    fissura.set_crack("B", "pier", standard="aashto", home=home)
    assert alerts(home) == [("B", "pier", "over_warning")]


def test_silence_adds_an_alert_and_clears_none(home, tmp_path):
    imported(home, tmp_path, "B", [0, 0.5, 0.5], ending_days_ago=100)
    fissura.set_crack("B", "s", width_mm=0.1, limit_mm=0.3, home=home)
    assert alerts(home) == [("B", "s", "over_limit"), ("B", "s", "no_data")]


def test_a_crack_with_two_gauges_has_the_alerts_of_both(home, tmp_path):
    imported(home, tmp_path, "B", [0, 0, 0], sensor="dead", ending_days_ago=9)
    imported(home, tmp_path, "B", [0, 0.5, 0.5], sensor="wide")
    for sensor in ("dead", "wide"):
        fissura.set_crack("B", "c", sensor=sensor, width_mm=0.1, limit_mm=0.3, home=home)
    assert alerts(home) == [("B", "c", "over_limit"), ("B", "c", "no_data")]
    with pytest.raises(fissura.FissuraError, match="--sensor"):
        fissura.set_crack("B", "c", width_mm=0.2, home=home)


def test_the_next_refresh_catches_up_on_a_writer_that_was_stopped(home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(importing, "refresh", lambda home: None)
        imported(home, tmp_path, "A", [0, 1])
    assert queries.assessments(home) == []
    imported(home, tmp_path, "B", [0, 1])
    assert [row["structure"] for row in queries.assessments(home)] == ["A", "B"]


def test_a_finding_ranks_its_structure_and_moves_with_a_correction(demo_home, tmp_path):
    def statuses():
        return {s.structure: s.status for s in queries.ranking(demo_home) if not s.simulated}

    folder = samples.write(tmp_path / "in", {"a.jpg": samples.photo(1000, cracked=True)})
    fissura_jobs.ingest(folder, structure="A", home=demo_home)
    assert statuses() == {"A": "unjudged"}
    fissura_jobs.score(home=demo_home)
    assert statuses() == {"A": "damage_found"}
    fissura_jobs.ingest(folder, structure="B", home=demo_home)
    assert statuses() == {"B": "damage_found"}


def test_a_width_from_taps_is_an_estimate_and_meets_no_limit(demo_home):
    fissura.set_crack("SIM-6", "panel-4", limit_mm=0.3, home=demo_home)
    (row,) = (row for row in queries.assessments(demo_home) if row["crack"] == "panel-4")
    assert "estimated at 6.47 mm" in row["reasons"]
    assert (row["width_mm"], row["over_limit_since"]) == (None, None)


def test_a_photo_meets_the_default_limits_until_it_is_repaired_or_withdrawn(home, tmp_path):
    manifest = "path,structure,crack,date\na.jpg,B,c,2025-06-01"
    samples.write(tmp_path / "in", {"a.jpg": walls.photo(0.5), "manifest.csv": manifest})
    fissura_jobs.ingest(tmp_path / "in", home=home)
    assert alerts(home) == [("B", "c", "over_warning")]
    assert "warning width (AASHTO, reinforced, assumed)" in queries.assessments(home)[0]["reasons"]
    fissura.set_structure("B", material="prestressed", home=home)
    assert alerts(home) == [("B", "c", "over_limit")]
    repair = fissura.add_event("repair", structure="B", crack="c", time="2025-07-01", home=home)
    assert alerts(home) == []
    fissura.withdraw(repair["import_id"], home=home)
    assert alerts(home) == [("B", "c", "over_limit")]
    fissura.withdraw("in", home=home)
    assert (queries.assessments(home), samples.rows(home, "widths")) == ([], [])
