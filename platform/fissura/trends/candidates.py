"""Three explanations of what the model does not foresee, each tried from every recent day.

The rate changed, the level stepped, or one day is wrong. Each is scored against no change, in
standard deviations, from the days up to then only.
"""

from typing import Literal, NamedTuple

import numpy as np

from fissura.trends.noise import Noise
from fissura.trends.scores import running_scores
from fissura.trends.series import DAY_S, YEAR_S, Array, Flags, Rows, Series
from fissura.trends.terms import Shape, Terms, lasting

RECENT_DAYS = 20

_OLDER_BENDS_EVERY = 8

Kind = Literal["bend", "step", "outlier"]


class Change(NamedTuple):
    """Rows of the days: that on which it is `known`, and that at which it `began`."""

    kind: Kind
    known: int
    began: int
    mm: float


class Candidates(NamedTuple):
    """One row a candidate and one column a new day. A score is 0 where it is none on that day."""

    score: Array
    mm: Array
    began: Rows
    age: Rows

    @property
    def best(self) -> Array:
        return np.asarray(self.score.max(axis=0))

    def first(self, kind: Kind, passes: Flags) -> list[Change]:
        for day in np.flatnonzero(passes.any(axis=0)):
            best = (self.score[:, day] * passes[:, day]).argmax()
            began = int(self.began[best])
            return [
                Change(kind, began + int(self.age[best, day]), began, float(self.mm[best, day]))
            ]
        return []


def candidates(
    days: Series, first: int, terms: Terms, shape: Shape, noise: Noise, outage: Flags
) -> tuple[Candidates, ...]:
    """Bends, steps and outliers. Which are tried on a day does not depend on `first`."""
    time_s = days["time_s"]
    rows = np.arange(len(time_s))
    recent, spaced = rows >= first - RECENT_DAYS, rows % _OLDER_BENDS_EVERY == 0
    onsets, edges, odd = (rows[1:][kept[1:]] for kept in (recent | spaced, recent | outage, recent))
    years = np.maximum(time_s - time_s[onsets - 1, None], 0) / YEAR_S
    # A step at noon shows by half in that day's mean.
    halves = np.clip(rows - odd[:, None] + 0.5, 0, 1)
    shapes = np.vstack([years, rows >= edges[:, None], halves, rows == odd[:, None]])
    settled_s = time_s[outage & (time_s < terms.chosen_s - RECENT_DAYS * DAY_S)]
    design = np.vstack(
        [
            lasting(time_s, shape, terms.chosen_s),
            terms.reversible(days),
            terms.shifts(days, settled_s),
        ]
    )
    score, mm = running_scores(days, first, design, noise, shapes)

    mm[: len(onsets)] *= years[:, first:]
    began = np.concatenate([onsets, edges, odd, odd])
    age = rows[first:] - began[:, None]
    lasts = np.concatenate([spaced[onsets], outage[edges], np.zeros(2 * len(odd), bool)])
    score[(age < 0) | ((age > RECENT_DAYS) & ~lasts[:, None])] = 0
    parts = slice(len(onsets)), slice(len(onsets), -len(odd)), slice(-len(odd), None)
    return tuple(Candidates(score[part], mm[part], began[part], age[part]) for part in parts)
