"""Splitting labelled files so that no group is on two sides."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError

_HELD_OUT_SHARES = {"test": 0.2, "validation": 0.1}
_LEAST_GROUPS = 3


def split_by_group(files: pa.Table, seed: int) -> dict[str, pa.Table]:
    """`train`, `validation` and `test`, each with every class."""
    classes: dict[str, set[str]] = defaultdict(set)
    for group, label in zip(files["group"].to_pylist(), files["label"].to_pylist(), strict=True):
        classes[group].add(label)
    groups_with = Counter(label for labels in classes.values() for label in labels)
    _check_enough(groups_with)

    order = [str(group) for group in np.random.default_rng(seed).permutation(sorted(classes))]
    side = dict.fromkeys(order, "train")
    left = groups_with.copy()
    for name, share in _HELD_OUT_SHARES.items():
        held: Counter[str] = Counter()
        for label, count in reversed(groups_with.most_common()):  # Rare classes choose first.
            for group in order:
                if held[label] >= max(round(share * count), 1):
                    break
                spare = all(left[other] > 1 for other in classes[group])
                if side[group] == "train" and label in classes[group] and spare:
                    side[group] = name
                    held.update(classes[group])
                    left.subtract(classes[group])
    sides = pa.array([side[group] for group in files["group"].to_pylist()])
    return {name: files.filter(pc.equal(sides, name)) for name in ("train", *_HELD_OUT_SHARES)}


def _check_enough(groups_with: Counter[str]) -> None:
    if len(groups_with) < 2:
        raise FissuraError(
            f"Every label is {next(iter(groups_with))!r}. Training needs two classes."
        )
    label, count = groups_with.most_common()[-1]
    if count < _LEAST_GROUPS:
        raise FissuraError(
            f"{label!r} comes from only {count} group(s). Each class needs at least "
            f"{_LEAST_GROUPS}: one to learn from, one to calibrate on and one to test on."
        )
