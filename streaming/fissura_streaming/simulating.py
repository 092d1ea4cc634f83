"""Playing the simulated bridges to the topics."""

import os
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TypedDict

import numpy as np

from fissura.trends.series import DAY_S
from fissura_streaming.broker import Broker
from fissura_streaming.messages import Message, media_message, reading_message
from fissura_streaming.sending import send
from fissura_streaming.simulation import bridges, media

_LIVE_EVERY_S = 5


class Simulated(TypedDict):
    sent: int
    simulated: bool


def simulate(
    *,
    kafka: str | Broker,
    kafka_config: str | os.PathLike[str] | None = None,
    history: bool = True,
    live: bool = False,
    stop: threading.Event | None = None,
) -> Simulated:
    """Send two years of history and an inspection; with `live`, readings until `stop` is set."""
    stop = stop or threading.Event()

    def messages() -> Iterator[Message]:
        if history:
            yield from map(reading_message, bridges.history(time.time()))
            yield from _inspection(time.time() // DAY_S * DAY_S)
        while live and not stop.is_set():
            yield from map(reading_message, bridges.live(time.time()))
            stop.wait(_LIVE_EVERY_S)

    return {"sent": send(Broker.at(kafka, kafka_config), messages()), "simulated": True}


def _inspection(time_s: float) -> Iterator[Message]:
    rng = np.random.default_rng(1)
    for structure, crack, width_mm in bridges.INSPECTED:
        when = datetime.fromtimestamp(time_s, UTC)
        fields = {"structure": structure, "crack": crack, "time": when, "simulated": True}
        yield media_message("tap", media.recording(width_mm, 5, rng), fields)
        yield media_message("photo", media.photo(width_mm > 0, rng), fields)
