"""Which labelled files a model learns from, is validated on and is tested on."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.datasets import LEAST_GROUPS
from fissura_jobs.training.recipes import Recipe

# A share of the data, and the number of files beyond which more are better learnt from.
_TEST, _VALIDATION, _ASIDE = (0.2, 1000), (0.1, 1000), (0.05, 300)
_PAPERS_TEST_SHARE = {"tap": 0.5, "photo": 0.3}

Groups = dict[str, set[str]]  # The classes in each.


@dataclass(frozen=True)
class Split:
    """`seen` has a `fold`: the member that the file is kept from and validates, or -1 for none.

    `aside` holds files of the seen groups. They show what a random split would have scored.
    """

    seen: pa.Table
    test: pa.Table
    aside: pa.Table


def split(files: pa.Table, recipe: Recipe, seed: int) -> Split:
    """No group is on two sides, unless the recipe asks for the papers' random split.

    The test groups do not depend on the seed, so that a dataset's models can be compared, and
    trying seeds cannot leak them.
    """
    by_groups = recipe.split == "groups"
    names = np.array(files["group" if by_groups else "sha256"].to_pylist())
    labels = files["label"].to_pylist()
    groups: Groups = defaultdict(set)
    for name, label in zip(names.tolist(), labels, strict=True):
        groups[name].add(label)
    _check_enough(groups)

    if by_groups:
        test = _take(groups, _share(_TEST, len(files)), "", keep=2)
    else:
        test = _take(groups, _PAPERS_TEST_SHARE[recipe.kind], seed, keep=2)
    rest = {name: classes for name, classes in groups.items() if name not in test}
    if recipe.members == 1:
        share = _share(_VALIDATION, len(files)) * len(groups) / len(rest)
        fold_of = dict.fromkeys(_take(rest, share, seed, keep=1), 0)
    else:
        in_turn = sorted(_shuffled(rest, seed), key=lambda name: sorted(rest[name]))
        fold_of = {name: number % recipe.members for number, name in enumerate(in_turn)}
    is_test = np.array([name in test for name in names.tolist()])
    folds = np.array([fold_of.get(name, -1) for name in names.tolist()])

    if not test or not fold_of:
        raise FissuraError("The classes share too few groups to hold some out. Add more groups.")

    # Never the first file of a class in a group, and none of a group that only validates.
    firsts = np.unique(np.char.add(names, labels), return_index=True)[1]
    draws = np.random.default_rng(seed).random(len(files))
    is_aside = (
        (draws < _share(_ASIDE, len(files))) & ~is_test & ((folds < 0) | (recipe.members > 1))
    )
    is_aside[firsts] = False
    seen = files.append_column("fold", pa.array(folds)).filter(~is_test & ~is_aside)
    return Split(seen, files.filter(is_test), files.filter(is_aside))


def _share(wanted: tuple[float, int], files: int) -> float:
    return min(wanted[0], wanted[1] / files)


def _shuffled(groups: Groups, salt: object) -> list[str]:
    """An order in which groups keep their places when others are added."""
    return sorted(groups, key=lambda name: hashlib.sha256(f"{salt}/{name}".encode()).digest())


def _take(groups: Groups, share: float, salt: object, keep: int) -> set[str]:
    """About `share` of the groups of each class, leaving at least `keep` of them."""
    left = Counter(label for labels in groups.values() for label in sorted(labels))
    order, taken = _shuffled(groups, salt), set()
    held: Counter[str] = Counter()
    for label, count in reversed(left.most_common()):  # Rare classes choose first.
        for name in order:
            if held[label] >= max(round(share * count), 1):
                break
            spare = all(left[other] > keep for other in groups[name])
            if name not in taken and label in groups[name] and spare:
                taken.add(name)
                held.update(groups[name])
                left.subtract(groups[name])
    return taken


def _check_enough(groups: Groups) -> None:
    groups_with = Counter(label for labels in groups.values() for label in sorted(labels))
    if len(groups_with) < 2:
        raise FissuraError(
            f"Every label is {next(iter(groups_with))!r}. Training needs two classes."
        )
    label, count = groups_with.most_common()[-1]
    if count < LEAST_GROUPS:
        raise FissuraError(
            f"{label!r} comes from only {count} group(s). Each class needs at least "
            f"{LEAST_GROUPS}: one to learn from, one to calibrate on and one to test on. A group "
            "is the files of one pillar or one source photo, or else a single file."
        )
