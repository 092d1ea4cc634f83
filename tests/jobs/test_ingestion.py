import shutil
import tarfile
from datetime import UTC, datetime

import numpy as np
import pytest

import fissura
from fissura.media import archives, storing
from fissura.store import writes
from fissura.taps.features import TapSettings, mfcc
from fissura_jobs import ingest
from support import samples

FILES = {
    "cracked/a.JPG": samples.photo(1),
    "Intact/b.WAV": samples.recording(2, taps=3),
    "2,62 mm/c.wav": samples.recording(3, taps=2),
    "north/d.jpg": samples.photo(4),
    "__MACOSX/cracked/._a.JPG": b"x",
    "Thumbs.db": b"x",
    "notes.txt": b"x",
}


def described(home, *columns):
    return {row["path"]: tuple(row[c] for c in columns) for row in samples.rows(home, "files")}


@pytest.mark.parametrize("form", [None, "zip", "tar", "gztar"])
def test_an_archive_is_stored_once(home, tmp_path, form):
    source = samples.write(tmp_path / "survey", FILES)
    if form:
        source = shutil.make_archive(source, form, source)
    counts = {"dataset": "survey", "corrected": 0, "ignored": 1, "rejected": []}
    assert ingest(source, home=home) == counts | {"files": 4, "skipped": 0, "taps": 5, "photos": 2}
    assert described(home, "label") == {
        "cracked/a.JPG": ("cracked",),
        "Intact/b.WAV": ("intact",),
        "2,62 mm/c.wav": ("2.62mm",),
        "north/d.jpg": (None,),
    }
    on_disk = set(home.path.rglob("*"))
    assert ingest(source, home=home) == counts | {"files": 0, "skipped": 4, "taps": 0, "photos": 0}
    assert set(home.path.rglob("*")) == on_disk


def test_the_tables_hold_windows_mfcc_originals_and_spectra(home, tmp_path):
    ingest(samples.write(tmp_path / "in", FILES), home=home)
    tap = samples.rows(home, "taps")[0]
    window = np.frombuffer(tap["window"], np.int16)
    np.testing.assert_allclose(tap["mfcc"], mfcc(window[None], TapSettings()).ravel(), atol=1e-4)
    photos = samples.rows(home, "photos")
    assert [(p["original"] == FILES[p["path"]], len(p["spectra"])) for p in photos] == [
        (True, 35**2)
    ] * 2


def test_unreadable_files_are_rejected_and_the_rest_goes_on(home, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_FILE_BYTES", 200_000)
    bad = {
        "empty.wav": (b"", "empty"),
        "text.m4a": (b"hello", "not a readable recording"),
        "silent.wav": (samples.recording(taps=0), "no hammer tap"),
        "cut.jpg": (samples.photo()[:2000], "truncated"),
        "broken.zip": (b"PK", "not a readable archive"),
        "huge.jpg": (bytes(200_001), "larger than"),
        "sound/twin.jpg": (FILES["cracked/a.JPG"], "another label"),
    }
    folder = samples.write(tmp_path / "in", FILES | {name: data for name, (data, _) in bad.items()})
    for files in (4, 0):
        result = ingest(folder, home=home)
        reasons = {reject["path"]: reject["reason"] for reject in result["rejected"]}
        assert (result["files"], reasons.keys()) == (files, bad.keys())
        assert [name for name, (_, why) in bad.items() if why not in reasons[name]] == []
        assert len(samples.rows(home, "rejects")) == len(bad)


def test_a_manifest_as_a_spreadsheet_saves_it_wins_and_corrects(home, tmp_path):
    manifest = "Survey\r\nPath;Label;Structure;Date\r\n"
    manifest += "NORTH\\d.jpg;{};Brücke 7;13.03.2025\r\ngone.jpg;;;\r\n"
    for label, corrected in [("Sound", 0), ("cracked", 1)]:
        folder = samples.write(
            tmp_path / "in", FILES | {"manifest.csv": manifest.format(label).encode("cp1252")}
        )
        result = ingest(folder, structure="B-1", home=home)
        stored = described(home, "label", "structure", "time")
        assert stored["north/d.jpg"] == (
            label.lower(),
            "Brücke 7",
            datetime(2025, 3, 13, tzinfo=UTC),
        )
        assert stored["cracked/a.JPG"] == ("cracked", "B-1", None)
        assert (result["corrected"], result["rejected"][0]["path"]) == (corrected, "gone.jpg")
    assert len(samples.rows(home, "photos")) == 2


def test_ingesting_without_the_manifest_erases_nothing(home, tmp_path):
    folder = samples.write(
        tmp_path / "in", {"a.jpg": samples.photo(), "manifest.csv": "path,label\na.jpg,cracked"}
    )
    ingest(folder, home=home)
    assert ingest(folder / "a.jpg", dataset="in", home=home)["corrected"] == 0
    assert described(home, "label") == {"a.jpg": ("cracked",)}


def test_a_dry_run_shows_the_layout_and_stores_nothing(home, tmp_path):
    folder = samples.write(
        tmp_path / "in", {"B-7/2025-05-01/x/a.jpg": samples.photo(), "stray.jpg": b""}
    )
    result = ingest(folder, layout="{structure}/{date}", dry_run=True, home=home)
    (file,) = result["understood"]
    assert (file["structure"], file["time"]) == ("B-7", "2025-05-01T00:00:00+00:00")
    assert [reject["path"] for reject in result["rejected"]] == ["stray.jpg"]
    assert not home.path.exists()


def test_links_in_a_tar_and_paths_in_a_manifest_stay_inside(home, tmp_path):
    folder = (
        samples.write(
            tmp_path, {"outside.jpg": samples.photo(), "in/manifest.csv": "path\n../outside.jpg"}
        )
        / "in"
    )
    (folder / "link.jpg").symlink_to(tmp_path / "outside.jpg")
    (folder / "latest").symlink_to("nowhere")
    with tarfile.open(tmp_path / "in.tar", "w") as tar:
        tar.add(folder, "in")
    result = ingest(tmp_path / "in.tar", home=home)
    assert (result["files"], len(result["rejected"])) == (0, 2)


def test_a_run_that_stops_between_its_commits_is_finished_by_the_next(home, tmp_path, monkeypatch):
    folder = samples.write(tmp_path / "in", FILES)
    with monkeypatch.context() as patch:
        patch.setattr(storing, "correct", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ingest(folder, home=home)
    samples.write(folder, {"e.wav": samples.recording(5, taps=1)})
    monkeypatch.setattr(writes, "_MOST_WAITING", 2)
    assert ingest(folder, home=home)["files"] == 5
    tables = fissura.status(home=home)["tables"]
    assert (tables["taps"], tables["photos"]) == (6, 2)
