"""Whose name goes on the rows that are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ACTOR: ContextVar[str | None] = ContextVar("actor", default=None)


def actor() -> str:
    return _ACTOR.get() or os.environ.get("USER", "unknown")


@contextmanager
def acting_as(name: str | None) -> Iterator[None]:
    """Without a name, it stays whoever it was."""
    token = _ACTOR.set(name or _ACTOR.get())
    try:
        yield
    finally:
        _ACTOR.reset(token)
