import pytest

from fissura import FissuraError
from fissura_jobs import evaluate, ingest
from support import samples


def test_f1_is_that_of_the_damaged_class(demo_home, tmp_path):
    truths = [("cracked", True)] * 2 + [("cracked", False)] + [("sound", False)] * 4
    files = {
        f"{label}/{n}.jpg": samples.photo(1000 + n, real) for n, (label, real) in enumerate(truths)
    }
    ingest(samples.write(tmp_path / "new", files), home=demo_home)
    result = evaluate("photo/1", dataset="new", home=demo_home)
    assert (result["confusion"], result["f1"], result["accuracy"]) == (
        [[4, 0], [1, 2]],
        0.8,
        0.8571,
    )


def test_training_files_are_left_out_under_another_dataset_s_name_too(demo_home, tmp_path):
    photos = [p for p in samples.rows(demo_home, "photos") if p["dataset"] == "simulated"]
    folder = samples.write(
        tmp_path / "copy", {f"{p['label']}/{p['path']}": p["original"] for p in photos}
    )
    ingest(folder, home=demo_home)
    result = evaluate("photo/1", dataset="copy", home=demo_home)
    assert (result["count"], result["left_out"]) == (60, 240)


def test_labels_that_the_model_does_not_know_are_named(demo_home, tmp_path):
    ingest(
        samples.write(tmp_path / "new", {"hollow/a.wav": samples.recording(1000)}), home=demo_home
    )
    with pytest.raises(FissuraError, match="but not hollow"):
        evaluate("tap/1", dataset="new", home=demo_home)
