"""How work is handed to whatever runs it. The jobs package has an executor that uses Ray."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    def __call__(self, work: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
        """The results of the `count` tasks, in their order. Both can be pickled."""


def in_turn(work: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
    return map(work, tasks)


def threads_of(execute: Executor) -> int:
    """How many one task may use, where 0 is one a core."""
    return 0 if execute is in_turn else 1
