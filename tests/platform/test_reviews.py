import shutil
from pathlib import Path

import pytest

import fissura
from fissura.cracks import queries
from fissura.media.archives import Upload
from fissura.media.datasets import labelled_files, needs
from fissura.media.descriptions import Options
from fissura.media.uploading import ingest_uploads
from fissura.reviews.queue import LISTS, described, queue
from fissura.store.actors import acting_as
from support import samples, walls


def add(home, data, name="a.jpg", dataset="d", **options):
    ingest_uploads(home, [Upload(name, data)], dataset, Options(**options))
    return next(row["sha256"] for row in samples.rows(home, "files") if row["path"] == name)


def state(home):
    return queries.assessments(home)[0]["status"], [
        a["kind"] for a in fissura.list_alerts(home=home)
    ]


def test_a_review_overrides_the_model_and_can_be_taken_back(home):
    photo = add(home, samples.photo(cracked=False), structure="B")
    assert state(home) == ("no_damage", [])
    with acting_as("Ana"):
        assert fissura.review([photo], "Crack", home=home) == {"changed": 1}
    assert state(home) == ("damage_found", ["damage_found"])
    assert queries.assessments(home)[0]["reasons"] == "Photos: 1 cracked on review."
    (row,) = samples.rows(home, "reviews")
    assert (row["label"], row["model_label"], row["recorded_by"]) == ("cracked", "sound", "Ana")
    assert fissura.review([photo], "cracked", home=home) == {"changed": 0}
    fissura.review([photo], None, home=home)
    assert state(home) == ("no_damage", [])


def test_a_width_that_is_no_crack_leaves_the_limits(home):
    photo = add(home, walls.photo(1.6), structure="B", crack="c")
    assert state(home) == ("over_limit", ["over_limit"])
    fissura.review([photo], "sound", home=home)
    assert state(home) == ("no_damage", [])
    assert queries.assessments(home)[0]["width_mm"] is None


def test_a_label_judges_a_recording_that_no_model_has_scored(home):
    tapped = add(home, samples.recording(taps=4), "a.wav", structure="B")
    assert state(home) == ("unjudged", [])
    assert len(queue(home).filter(LISTS["recordings"])) == 1
    fissura.review([tapped], "dull", home=home)
    assert state(home) == ("unjudged", [])
    fissura.review([tapped], "Delaminated", home=home)
    assert state(home) == ("damage_found", ["damage_found"])
    assert needs(home, "d", "tap") == [
        {"label": "delaminated", "examples": 4, "groups": 1, "more_examples": 6, "more_groups": 2}
    ]


def test_training_reads_the_reviews(home):
    own = add(home, samples.photo(0), label="cracked")
    other = add(home, samples.photo(1), "b.jpg", "visit")
    add(home, samples.photo(2), "c.jpg", "visit", label="cracked")
    fissura.review([own, other], "sound", home=home)

    def labels(**options):
        return {
            r["path"]: r["label"] for r in labelled_files(home, "d", "photo", **options).to_pylist()
        }

    assert labels() == {"a.jpg": "sound"}
    assert labels(with_reviews=True) == {"a.jpg": "sound", "b.jpg": "sound"}


def test_the_least_certain_come_first(demo_home):
    files = described(demo_home, queue(demo_home))
    order = [(not file["unfamiliar"], file["certainty"]) for file in files]
    assert order == sorted(order)
    assert order[0] < order[-1]
    for photo in (file for file in files if file["kind"] == "photo"):
        of_label = photo["probability"] if photo["damaged"] else 1 - photo["probability"]
        assert photo["certainty"] == pytest.approx(of_label)


def test_a_file_moves_to_another_crack_and_mistakes_are_refused(home):
    tapped = add(home, samples.recording(), "a.wav", structure="A", crack="old")
    fissura.link_file(tapped, "B", "new", home=home)
    assert [(r["structure"], r["crack"], r["confirmed"]) for r in queries.assessments(home)] == [
        ("B", "new", True)
    ]
    photo = add(home, samples.photo())
    with pytest.raises(fissura.FissuraError, match="cracked or sound"):
        fissura.review([photo], "hollow", home=home)
    with pytest.raises(fissura.FissuraError, match="No stored"):
        fissura.review([photo, "0" * 64], "sound", home=home)
    with pytest.raises(fissura.FissuraError, match="structure's id is empty"):
        fissura.link_file(photo, None, "c", home=home)
    assert samples.rows(home, "reviews") == []


def test_an_uploaded_archive_gives_what_ingest_gives(home, tmp_path):
    folder = samples.write(tmp_path / "in", {"B/cracked/a.jpg": samples.photo(), "B/._a.jpg": "x"})
    for kind in ("zip", "gztar"):
        archive = Path(shutil.make_archive(tmp_path / "visit", kind, folder))
        uploads = [Upload(archive.name, archive.read_bytes()), Upload("cut.zip", b"PK")]
        result = ingest_uploads(home, uploads, kind, Options(structure="B"))
        assert (result["photos"], [r["path"] for r in result["rejected"]]) == (1, ["cut.zip"])
    assert {(r["label"], r["structure"]) for r in samples.rows(home, "files")} == {("cracked", "B")}


def test_two_uploads_of_one_name_are_withdrawn_apart(home):
    for seed in range(2):
        add(home, samples.recording(seed), "audio.wav")
    first, _ = fissura.list_imports(home=home)
    fissura.withdraw(first["import_id"], home=home)
    assert len(samples.rows(home, "files")) == 1
