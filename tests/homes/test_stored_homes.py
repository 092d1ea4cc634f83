"""What an earlier version stored opens whole, and can be added to."""

import json
import shutil

import pytest

import fissura
import fissura_jobs
from fissura.store.home import FORMAT
from homes.contents import HOMES, digests
from support import samples


@pytest.fixture(params=range(1, FORMAT + 1))
def noted(request, home):
    shutil.unpack_archive(HOMES / f"format-{request.param}.zip", home.path)
    return json.loads((HOMES / f"format-{request.param}.json").read_text())


def test_every_column_of_every_table_is_as_it_was(noted, home):
    for name, then in noted["tables"].items():
        assert then["rows"], name
        assert then.items() <= digests(home, name).items(), name


def test_its_model_answers_as_it_did(noted, home, tmp_path):
    samples.write(tmp_path, samples.labelled_taps(2))
    (answer,) = fissura.inspect(tmp_path / "cracked/0.wav", home=home)
    for now, then in zip(answer["taps"], noted["answer"], strict=True):
        assert {name: now[name] for name in then} == pytest.approx(then, abs=1e-3)


def test_it_goes_on_from_its_checkpoints_and_knows_its_files(noted, home, tmp_path):
    later = "time,opening_mm,temperature_c\n2026-05-16T00:00:00Z,0.068,16.8"
    samples.write(
        tmp_path, {"g.csv": later} | {f"taps/{k}": v for k, v in samples.labelled_taps(18).items()}
    )
    columns = fissura.Columns(sensor="g")
    assert (
        fissura.import_readings(tmp_path / "g.csv", structure="SIM-1", columns=columns, home=home)[
            "added"
        ]
        == 1
    )
    (pier,) = (row for row in samples.rows(home, "assessments") if row["crack"] == "pier")
    assert pier["rate_mm_per_year"] == pytest.approx(365 / 1500, abs=0.02)
    (alert,) = (a for a in fissura.list_alerts(home=home) if a["kind"] == "over_limit")
    assert (alert["state"], alert["note"]) == ("acknowledged", "crew on Monday")
    result = fissura_jobs.ingest(tmp_path / "taps", home=home)
    assert (result["skipped"], result["files"]) == (16, 2)
    assert fissura_jobs.score(home=home)["scored"] >= 4
