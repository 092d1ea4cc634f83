from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import fissura
import fissura_jobs
from fissura.alerts import deciding
from fissura.alerts.deciding import Moment, changes
from fissura.cracks import queries
from fissura.store.tables import ASSESSMENTS
from support import commands, samples

NOW = datetime(2026, 6, 1, tzinfo=UTC)
DAY = timedelta(days=1)


class Desk:
    """Alerts of one crack, from made-up assessments at made-up times."""

    def __init__(self):
        self.stored = {}

    def at(self, now, catching_up=False, **figures):
        row = dict.fromkeys(ASSESSMENTS.columns) | {"structure": "B", "crack": "c", "reasons": ""}
        row |= {"last_seen": now, "recorded_at": now} | figures
        for alert in changes([row], list(self.stored.values()), Moment(now, catching_up)):
            self.stored[alert["kind"], alert["number"]] = alert
        unresolved = (a for a in self.stored.values() if a["state"] != "resolved")
        return [(alert["kind"], alert["paging"]) for alert in unresolved]


def load(home, tmp_path, openings_mm, **options):
    file = samples.logger_file(tmp_path / "f.csv", openings_mm, **options)
    fissura.import_readings(file, structure="B", home=home)


def states(home, **options):
    return [(a["kind"], a["state"], a["pages"]) for a in fissura.list_alerts(home=home, **options)]


def test_an_acknowledged_alert_pages_again_only_when_it_gets_worse(home, tmp_path):
    def reads(*openings_mm):
        """Ten minutes apart, from a day ago on."""
        so_far.extend(openings_mm)
        rows = (f"{start + timedelta(minutes=10 * n)},{mm}" for n, mm in enumerate(so_far))
        (tmp_path / "f.csv").write_text("\n".join(["time,opening_mm", *rows]))
        fissura.import_readings(tmp_path / "f.csv", structure="B", home=home)

    so_far, start = [], datetime.now(UTC).replace(microsecond=0) - DAY
    reads(0, 0.05, 0.1, 0.12, 0.12)
    fissura.set_crack("B", "opening", width_mm=0.2, limit_mm=0.3, home=home)
    assert states(home) == [("over_limit", "open", True)]
    answer = ["alerts", "acknowledge", "B", "--by", "Ana", "--note", "=crew on Monday"]
    assert commands.fissura(*answer, "--home", home.path) == {"acknowledged": ["over_limit"]}
    assert fissura.acknowledge("B", "opening", home=home) == {"acknowledged": []}
    reads(0.08, 0.08, 0.15, 0.15)
    (alert,) = fissura.status(home=home)["alerts"]
    assert (alert["state"], alert["pages"]) == ("acknowledged", False)
    assert (alert["acknowledged_by"], alert["note"]) == ("Ana", "=crew on Monday")
    reads(0.18, 0.18)
    reads(0.12, 0.12)
    assert states(home) == [("over_limit", "open", True)]
    fissura.set_crack("B", "opening", limit_mm=0.5, home=home)
    assert (states(home), states(home, resolved=True)) == ([], [("over_limit", "resolved", False)])
    fissura.set_crack("B", "opening", limit_mm=0.3, home=home)
    history = commands.fissura("alerts", "history", "--home", home.path)
    assert [(one["change"], one["by"]) for one in reversed(history)] == [
        ("raised", "Fissura"),
        ("acknowledged", "Ana"),
        ("got worse", "Fissura"),
        ("resolved", "Fissura"),
        ("raised", "Fissura"),
    ]


def test_there_must_be_something_to_acknowledge(home):
    for options, error in (({}, "no unresolved alert"), ({"kind": "wide"}, "not a kind")):
        with pytest.raises(fissura.FissuraError, match=error):
            fissura.acknowledge("B", "c", home=home, **options)
    assert not home.path.exists()


def test_a_width_that_hovers_at_its_limit_is_one_alert(home, tmp_path, monkeypatch):
    monkeypatch.setattr(deciding, "_SETTLED", timedelta(0))
    hours = np.arange(24 * 32)
    hovering = (0.01 * np.sin(hours / 24 * 2 * np.pi) + 0.012 * np.sin(hours / 30)).round(4)
    fissura.set_crack("B", "c", sensor="opening", width_mm=0.3, limit_mm=0.3, home=home)
    widths = []
    for days in range(2, 33, 2):
        load(home, tmp_path, hovering[: 24 * days], ending_days_ago=32 - days)
        widths.append(queries.assessments(home)[0]["width_mm"])
    assert np.count_nonzero(np.diff(np.array(widths) > 0.3)) > 4
    own = [one["change"] for one in fissura.alert_history(home=home) if one["kind"] != "no_data"]
    assert own == ["raised"]


def test_history_does_not_alert_of_a_spell_or_a_step_that_is_long_over(home, tmp_path):
    hours = np.arange(24 * 200)
    bulge = 0.2 * np.exp(-(((hours - 24 * 70) / 100) ** 2))
    step = 0.3 * (hours > 24 * 30)
    noise = np.random.default_rng(0).normal(0, 0.003, len(hours))
    fissura.set_crack("B", "c", sensor="opening", width_mm=0.2, limit_mm=0.6, home=home)
    openings_mm = (bulge + step + noise).round(4)
    load(home, tmp_path, openings_mm[: 24 * 40], ending_days_ago=160)
    assert ("step", "open", False) in states(home)
    load(home, tmp_path, openings_mm[: 24 * 80], ending_days_ago=120)
    assert ("over_limit", "open", False) in states(home)
    load(home, tmp_path, openings_mm)
    assert not {"over_limit", "step", "no_data"} & {kind for kind, *_ in states(home)}
    assert "real, or a re-zero?" in queries.assessments(home)[0]["reasons"]


def test_old_data_pages_once_no_more_of_it_is_coming():
    old = {"last_seen": NOW - 90 * DAY, "over_limit_since": NOW - 99 * DAY, "peak_width_mm": 1}
    desk, minute = Desk(), timedelta(minutes=1)
    assert desk.at(NOW, **old) == [("over_limit", "waiting")]
    assert desk.at(NOW + 10 * minute, **old) == [("over_limit", "waiting")]
    assert desk.at(NOW + 60 * minute, True, **old, recorded_at=NOW) == [("over_limit", "waiting")]
    assert desk.at(NOW + 61 * minute, **old, recorded_at=NOW) == [("over_limit", "now")]
    assert desk.at(NOW + 62 * minute, True, **old) == [("over_limit", "now")]
    slow_clock = Desk()
    slow_clock.at(NOW, **old)
    assert slow_clock.at(NOW + 16 * minute, **old) == [("over_limit", "now")]
    fresh = old | {"last_seen": NOW}
    assert Desk().at(NOW, True, **fresh) == [("over_limit", "now")]


def test_a_forecast_opens_within_a_year_and_holds_within_two():
    desk = Desk()
    ahead = [400, 360, 400, 700, 760, 400]
    opened = [bool(desk.at(NOW, reaches_limit=NOW + days * DAY)) for days in ahead]
    assert opened == [False, True, True, True, False, False]


@pytest.mark.parametrize(
    ("kind", "column", "seen", "alike", "worse"),
    [
        ("growing", "rate_mm_per_year", 0.1, 0.19, 0.21),
        ("closing", "rate_mm_per_year", -0.1, -0.05, -0.21),
        ("forecast", "reaches_limit", NOW + 300 * DAY, NOW + 200 * DAY, NOW + 100 * DAY),
        ("step", "last_step", NOW - 9 * DAY, NOW - 9 * DAY, NOW - DAY),
        ("damage_found", "last_damage", NOW - 9 * DAY, NOW - 20 * DAY, NOW - DAY),
    ],
)
def test_what_counts_as_worse(kind, column, seen, alike, worse):
    desk, began = Desk(), {f"{kind}_since": NOW - 30 * DAY} if kind != "forecast" else {}
    desk.at(NOW, **began, **{column: seen})
    desk.stored[kind, 1] |= {"state": "acknowledged", "paging": "no"}
    assert desk.at(NOW, **began, **{column: alike}) == [(kind, "no")]
    assert desk.at(NOW, **began, **{column: worse}) == [(kind, "now")]
    assert desk.stored[kind, 1]["notice"] == 2


def test_damage_that_a_model_takes_back_and_finds_again_does_not_page_twice():
    desk, found = Desk(), {"damage_found_since": NOW, "last_damage": NOW}
    assert [desk.at(NOW, **found), desk.at(NOW), desk.at(NOW, **found)] == [
        [("damage_found", "now")],
        [],
        [("damage_found", "no")],
    ]


def test_taps_from_years_ago_are_listed_and_new_ones_page(demo_home, tmp_path, monkeypatch):
    def found(day, seed):
        files = {f"B/{day:%Y-%m-%d}/a.wav": samples.recording(seed, 2, 6.47)}
        folder = samples.write(tmp_path / str(seed), files)
        fissura_jobs.ingest(folder, layout="{structure}/{date}", home=demo_home)
        fissura_jobs.score(home=demo_home)
        return states(demo_home, structure="B")

    monkeypatch.setattr(deciding, "_SETTLED", timedelta(0))
    assert found(datetime.now(UTC) - 900 * DAY, 1001) == [("damage_found", "open", False)]
    assert found(datetime.now(UTC) - 9 * DAY, 1002) == [("damage_found", "open", True)]


def test_beside_a_gauge_a_tap_alerts_only_of_damage_that_is_no_crack(home, tmp_path):
    load(home, tmp_path, [0, 0.01, 0])
    fissura.set_crack("B", "c", sensor="opening", home=home)
    folder = samples.write(tmp_path / "in", {"a.wav": samples.recording()})
    fissura_jobs.ingest(folder, structure="B", crack="c", home=home)
    (file,) = samples.rows(home, "files")
    for label, expected in (("cracked", []), ("delaminated", [("damage_found", "open", True)])):
        fissura.review([file["sha256"]], label, home=home)
        assert states(home) == expected
