"""What is rejected of one file, in bounded memory however much that is."""

import heapq
from collections.abc import Mapping

from fissura.store.writes import Reject

MOST_LISTED = 10_000
_MOST_QUOTED = 60


def quoted(cell: str) -> str:
    return repr(cell[:_MOST_QUOTED])


class RejectedLines:
    """The first lines are listed, and the others counted."""

    def __init__(self, name: str) -> None:
        self._name, self._count = name, 0
        self._reasons: dict[int, str] = {}

    def add(self, reasons: Mapping[int, str]) -> None:
        if reasons:
            self._count += len(reasons)
            self._reasons = dict(heapq.nsmallest(MOST_LISTED, {**self._reasons, **reasons}.items()))

    def listed(self) -> list[Reject]:
        name = self._name
        first = [Reject(path=f"{name}, line {n}", reason=why) for n, why in self._reasons.items()]
        return first + unlisted(name, self._count - len(first), "lines could not be read")


def unlisted(name: str, count: int, what: str) -> list[Reject]:
    return [Reject(path=name, reason=f"{count:,} more {what}, which are not listed")] * (count > 0)
