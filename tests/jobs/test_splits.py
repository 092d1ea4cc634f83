from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fissura import FissuraError
from fissura_jobs.training.recipes import RECIPES
from fissura_jobs.training.splits import split

RECIPE = RECIPES["mel-net"]
PILLARS = [(group, "ab"[group % 2]) for group in range(30) for _ in range(20)]


def files(pairs):
    groups, labels = zip(*pairs, strict=True)
    names = [f"file {number}" for number in range(len(pairs))]
    return pa.table({"sha256": names, "group": list(map(str, groups)), "label": labels})


def groups(table):
    return set(table["group"].to_pylist())


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), max_size=80),
    st.integers(0, 99),
    st.sampled_from([1, 5]),
)
def test_no_group_is_on_two_sides_and_training_has_every_class(pairs, seed, members):
    pairs += [(f"{label}{n}", label) for label in "abc" for n in range(3)]
    made = split(files(pairs), replace(RECIPE, members=members), seed)
    assert len(made.seen) + len(made.test) + len(made.aside) == len(pairs)
    assert set(made.test["label"].to_pylist()) == set("abc")
    assert not groups(made.test) & groups(made.seen)
    assert groups(made.aside) <= groups(made.seen)
    seen = made.seen.to_pandas()
    assert seen.groupby("group")["fold"].nunique().max() == 1
    assert seen["fold"].max() >= 0
    if members == 1:
        assert set(seen["label"][seen["fold"] < 0]) == set("abc")


def test_the_test_groups_are_the_same_for_any_seed_and_network():
    tested = [
        groups(split(files(PILLARS), r, seed).test) for seed, r in enumerate(RECIPES.values())
    ]
    assert tested == [tested[0]] * len(RECIPES)
    assert len(tested[0]) == 6


def test_the_papers_split_is_four_to_one_to_five():
    made = split(files(PILLARS), replace(RECIPES["tscnn"], split="random"), 0)
    folds = made.seen["fold"].to_pylist()
    assert (folds.count(-1), folds.count(0), len(made.test)) == (240, 60, 300)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([(g, "a") for g in range(9)], "two classes"), ([(1, "a"), (1, "b")], "only 1 group")],
)
def test_too_little_says_what_is_needed(pairs, message):
    with pytest.raises(FissuraError, match=message):
        split(files(pairs), RECIPE, 0)
