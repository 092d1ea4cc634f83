"""How a column is written, where only all of its cells together can tell."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Seen = Counter[Any]
Verdict = TypeVar("Verdict", bound=Hashable)


class Habits:
    """A file is read a piece at a time, each piece by what has been `seen` so far.

    That is nearly always right. If not, the file is read again, by what all of it showed.
    """

    def __init__(self) -> None:
        self.seen: Seen = Counter()
        self._in_all: Seen | None = None
        self._verdicts: set[tuple[Callable[[Seen], Hashable], Hashable]] = set()

    def judge(self, rule: Callable[[Seen], Verdict]) -> Verdict:
        verdict = rule(self.seen if self._in_all is None else self._in_all)
        self._verdicts.add((rule, verdict))
        return verdict

    def misread(self) -> bool:
        """At the end of the file: whether it must be read again."""
        verdicts = self._verdicts
        self._in_all, self.seen, self._verdicts = self.seen, Counter(), set()
        return any(rule(self._in_all) != verdict for rule, verdict in verdicts)
