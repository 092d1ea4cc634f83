import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fissura import FissuraError
from fissura_jobs.training.splits import split_by_group


def files(pairs):
    return pa.table({"group": [str(g) for g, _ in pairs], "label": [label for _, label in pairs]})


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), max_size=80), st.integers(0, 99)
)
def test_no_group_is_on_two_sides_and_training_has_every_class(pairs, seed):
    pairs += [(f"{label}{n}", label) for label in "abc" for n in range(3)]
    split = split_by_group(files(pairs), seed)
    groups = [set(part["group"].to_pylist()) for part in split.values()]
    assert sum(map(len, groups)) == len(set.union(*groups))
    assert sum(map(len, split.values())) == len(pairs)
    assert all(groups)
    assert set(split["train"]["label"].to_pylist()) == set("abc")


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([(g, "a") for g in range(9)], "two classes"), ([(1, "a"), (1, "b")], "only 1 group")],
)
def test_too_little_says_what_is_needed(pairs, message):
    with pytest.raises(FissuraError, match=message):
        split_by_group(files(pairs), 0)
