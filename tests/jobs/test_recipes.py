import pytest

from fissura import FissuraError
from fissura_jobs import ingest, train
from fissura_jobs.training.recipes import choose
from fissura_jobs.tuning import sweeps
from support import samples


def test_tscnn_is_as_published_until_an_option_says_otherwise():
    published = choose("tap", {"network": "tscnn", "epochs": None})
    assert (published.settings.frame, published.batch, published.learning_rate) == (1024, 32, 0.006)
    assert published.augment == ("shift+volume+stretch", "shift+volume+zoom")
    assert (published.transfer, published.frozen, published.squeeze) == (True, 1, True)
    plain = choose("tap", {"network": "tscnn", "transfer": False, "augment": "none"})
    assert (plain.frozen, plain.augment) == (0, ())


def test_the_defaults_follow_the_data():
    assert "detune" in choose("tap", {}).augment
    assert "detune" not in choose("tap", {}, widths=True).augment
    assert choose("tap", {}, examples=40).epochs > choose("tap", {}, examples=4000).epochs
    assert choose("tap", {"epochs": 3}, examples=40).epochs == 3


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("video", {}, "no 'video' ones"),
        ("tap", {"network": "dual-input"}, "Use mel-net or tscnn"),
        ("tap", {"squeeze": False}, "mel-net has no option 'squeeze'"),
        ("tap", {"frame": 4096}, "<= 2048 - at `frame`"),
        ("tap", {"learning_rate": float("nan")}, "learning_rate"),
        ("tap", {"augment": "shift+rotate"}, "no tap augmentation 'rotate'"),
        ("tap", {"network": "tscnn", "transfer": False, "frozen": 1}, "can be frozen"),
    ],
)
def test_a_wrong_option_is_named(kind, options, message):
    with pytest.raises(FissuraError, match=message):
        choose(kind, options)


def test_too_few_examples_say_how_many_are_needed(home, tmp_path):
    files = {f"{('cracked', 'sound')[n % 2]}/{n}.jpg": samples.photo(n) for n in range(8)}
    ingest(samples.write(tmp_path / "few", files), home=home)
    with pytest.raises(FissuraError, match=r"only 4 photo\(s\). Each class needs at least 10"):
        train("photo", dataset="few", home=home)


@pytest.mark.parametrize("kind", ["tap", "photo"])
def test_a_default_sweep_starts_from_the_default_recipe(kind):
    sweep = sweeps.read(kind, None)
    assert choose(kind, sweep.options(kind, sweep.first_point(kind))) == choose(kind, {})


def test_the_trials_of_a_sweep_validate_on_the_same_files():
    sweep = sweeps.read("tap", None)
    options = [sweep.options("tap", {"network": name}) for name in sweep.search["network"]]
    assert {choose("tap", some).members for some in options} == {6}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("search = {", "sweep.toml: "),
        ("trails = 3\nsearch.frame = [256]", "unknown field `trails`"),
        ("search.fram = [256]", "no option 'fram'"),
        ("search.frame = [256, 9]", ">= 128"),
        ("search.frame = []", "no values"),
        ("search.frame = {low = 128, high = 512}", "only learning_rate takes a range"),
        ("search.members = [1, 5]", r"under \[fixed\]"),
    ],
)
def test_a_wrong_sweep_is_refused_before_it_starts(text, message, tmp_path):
    (tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(FissuraError, match=message):
        sweeps.read("tap", tmp_path / "sweep.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sweep_is_read_as_any_editor_saves_it(encoding, tmp_path):
    (tmp_path / "sweep.toml").write_text("# Größe\nsearch.frame = [256]", encoding)
    assert sweeps.read("tap", tmp_path / "sweep.toml").search == {"frame": [256]}
