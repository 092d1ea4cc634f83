"""How a file is written, where only all of its cells together can tell."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from fissura.errors import FissuraError

Seen = Counter[Any]
Verdict = TypeVar("Verdict", bound=Hashable)


class Habits:
    """A file is read a piece at a time, each piece by what has been `seen` so far.

    That is nearly always right. If not, the file is read again, by what all of it showed.
    """

    def __init__(self, name: str = "") -> None:
        self._name, self._doubts = name, list[str]()
        self.seen: Seen = Counter()
        self._in_all: Seen | None = None
        self._verdicts: set[tuple[Callable[[Seen], Hashable], Hashable]] = set()

    def judge(self, rule: Callable[[Seen], Verdict]) -> Verdict:
        verdict = rule(self.seen if self._in_all is None else self._in_all)
        self._verdicts.add((rule, verdict))
        return verdict

    def doubt(self, message: str) -> None:
        """The error to end with, unless the rest of the file settles the matter."""
        self._doubts = self._doubts or [message]

    def misread(self) -> bool:
        """At the end of the file: whether it must be read again."""
        verdicts, doubts, self._doubts = self._verdicts, self._doubts, []
        self._in_all, self.seen, self._verdicts = self.seen, Counter(), set()
        if any(rule(self._in_all) != verdict for rule, verdict in verdicts):
            return True
        for message in doubts:
            raise FissuraError(f"{self._name}: {message}")
        return False
