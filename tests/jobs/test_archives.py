"""Archives in S3, files that are met again, and archives that are past the limits."""

import gzip
import os
import shutil
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import fissura
from fissura.media import fetching, holders, storing
from fissura.photos import images
from fissura.store.buckets import S3Path
from fissura.taps import audio
from fissura_jobs import ingest
from support import commands, samples

FILES = {
    "Brücke #1/a 100%.jpg": samples.photo(1),
    "b.wav": samples.recording(2, taps=3),
    "manifest.csv": "path,label\nb.wav,intact",
    ".hidden/c.wav": b"x",
}


@pytest.fixture
def read(monkeypatch):
    """The sizes of the files that are read to be hashed."""
    sizes, hashed = [], fetching.Media.of
    monkeypatch.setattr(holders, "_SETTLED_S", -5)
    monkeypatch.setattr(fetching.Media, "of", lambda *a: sizes.append(len(a[1])) or hashed(*a))
    return sizes


@pytest.mark.parametrize("form", [None, "zip", "tar", "gztar"])
def test_an_archive_in_s3_is_read_once(bucket, home, tmp_path, read, form):
    files = FILES
    if form:
        packed = Path(
            shutil.make_archive(tmp_path / "in", form, samples.write(tmp_path / "in", FILES))
        )
        files = {packed.name: packed.read_bytes()}
    samples.write(bucket, files)
    source = f"{bucket}/{packed.name}" if form else bucket
    result = ingest(source, dataset="d", home=home)
    assert (result["taps"], result["photos"], result["rejected"]) == (3, 1, [])
    assert {row["path"]: row["label"] for row in samples.rows(home, "files")} == {
        "Brücke #1/a 100%.jpg": None,
        "b.wav": "intact",
    }
    assert (ingest(source, dataset="d", home=home)["skipped"], len(read)) == (2, 2)


def test_a_file_that_changed_but_kept_its_size_and_time_is_read_again(home, tmp_path, read):
    folder = samples.write(tmp_path / "in", FILES)
    ingest(folder, home=home)
    before = (folder / "b.wav").stat()
    samples.write(folder, {"b.wav": samples.recording(3, taps=3)})
    os.utime(folder / "b.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (ingest(folder, home=home)["files"], read[2:]) == (1, [before.st_size])


def test_a_file_that_is_not_read_again_is_still_corrected_and_brought_back(home, tmp_path, read):
    folder = samples.write(tmp_path / "in", FILES)
    for label, corrected in [("intact", 0), ("hollow", 1), ("intact", 1)]:
        samples.write(folder, {"manifest.csv": f"path,label\nb.wav,{label}"})
        assert ingest(folder, home=home)["corrected"] == corrected
    assert len(read) == 2
    for entry in fissura.list_imports(home=home):
        fissura.withdraw(entry["import_id"], home=home)
    assert ingest(folder, home=home)["files"] == 2
    assert fissura.status(home=home)["tables"]["taps"] == 3


def test_a_moved_archive_is_hashed_but_not_extracted_again(home, tmp_path, monkeypatch):
    ingest(samples.write(tmp_path / "in", FILES), home=home)
    for decoder in (audio, images):
        monkeypatch.delattr(decoder, "decode")
    assert (
        ingest((tmp_path / "in").rename(tmp_path / "moved"), dataset="in", home=home)["skipped"]
        == 2
    )


def test_copies_in_different_tasks_are_stored_once(home, tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "_PART_FILES", 2)
    files = {f"{number}.wav": samples.recording(number % 3, taps=2) for number in range(8)}
    result = ingest(samples.write(tmp_path / "in", files), home=home)
    assert (result["files"], result["skipped"], len(samples.rows(home, "taps"))) == (3, 5, 6)


def test_a_bucket_that_stops_answering_ends_the_run_and_rejects_nothing(bucket, home, monkeypatch):
    def unreachable(self):
        raise OSError("AWS Error NETWORK_CONNECTION during GetObject operation")

    samples.write(bucket, {"b.wav": FILES["b.wav"]})
    with monkeypatch.context() as patch:
        patch.setattr(S3Path, "read_bytes", unreachable)
        with pytest.raises(OSError, match="NETWORK"):
            ingest(bucket, home=home)
    assert (ingest(bucket, home=home)["files"], samples.rows(home, "rejects")) == (1, [])


def _endless_tar(path, kind):
    """It announces a terabyte, and holds two gigabytes of it."""
    header = tarfile.TarInfo("a.wav")
    header.size, header.type = 1 << 40, kind
    path.write_bytes(
        gzip.compress(header.tobuf(tarfile.GNU_FORMAT)) + gzip.compress(bytes(1 << 24)) * 128
    )


def _zip_of_silence(path, _):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("a.wav", bytes(200 << 20))


@pytest.mark.parametrize(
    ("name", "make", "kind"),
    [
        ("a.tar.gz", _endless_tar, tarfile.REGTYPE),
        ("a.tar.gz", _endless_tar, tarfile.XHDTYPE),
        ("a.zip", _zip_of_silence, None),
    ],
)
def test_an_archive_that_unpacks_without_end_is_refused_cheaply(tmp_path, name, make, kind):
    make(tmp_path / name, kind)
    result = commands.fissura("ingest", name, exits=2, cwd=tmp_path, preexec_fn=commands.capped)
    assert "over 100 times its size" in result["error"]


def test_a_bzip2_member_that_understates_its_size_is_refused_cheaply(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as zipped:
        zipped.writestr("sound.wav", samples.recording())
        zipped.writestr("lying.wav", bytes(300 << 20))
        zipped.getinfo("lying.wav").file_size = 100_000
    tracemalloc.start()
    try:
        result = ingest(tmp_path / "a.zip", home=tmp_path / "home")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result["taps"], [one["path"] for one in result["rejected"]]) == (3, ["lying.wav"])
    assert peak < 250 << 20


def test_names_that_lead_out_of_an_archive_are_only_text(home, tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/a.zip", "w") as zipped:
        zipped.writestr("../up.wav", samples.recording(1))
        zipped.writestr(f"{tmp_path}/absolute.wav", samples.recording(2))
    assert ingest(tmp_path / "in/a.zip", home=home)["files"] == 2
    assert list(tmp_path.rglob("*.wav")) == []
