"""Which topics to read, and what their messages hold."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from fissura.errors import FissuraError
from fissura.store.home import Home
from fissura_streaming.decoding import Decoder, Formats, load_decoder
from fissura_streaming.mappings import Mapping, read_mapping, saved_mappings
from fissura_streaming.messages import KINDS


@dataclass(frozen=True)
class Feed:
    """`kinds` says for each topic whether it carries readings, taps or photos."""

    kinds: dict[str, str]
    mapping: Mapping | None = None
    decoder: Decoder | None = None

    @staticmethod
    def of(
        topics: str | Sequence[str] = (),
        tap_topics: str | Sequence[str] = (),
        photo_topics: str | Sequence[str] = (),
        mapping: str | os.PathLike[str] | None = None,
        decoder: str | Decoder | None = None,
    ) -> "Feed":
        """Without any topics, Fissura's own."""
        named = {"reading": topics, "tap": tap_topics, "photo": photo_topics}
        kinds = {
            topic: KINDS.get(topic, kind)
            for kind, names in named.items()
            for topic in ([names] if isinstance(names, str) else names)
        }
        if "" in kinds:
            raise FissuraError("The name of a topic is empty.")
        if (mapping or decoder) and "reading" not in kinds.values():
            raise FissuraError("Name the --topic that the mapping or the decoder is for.")
        return Feed(
            kinds or dict(KINDS),
            read_mapping(mapping) if mapping else None,
            load_decoder(decoder) if decoder else None,
        )

    @property
    def reading_topics(self) -> list[str]:
        return [topic for topic, kind in self.kinds.items() if kind == "reading"]

    def formats(self, home: Home) -> Formats:
        """A topic's saved mapping counts unless one is given."""
        topics = self.reading_topics
        saved = {topic: m for topic, m in saved_mappings(home).items() if topic in topics}
        return Formats(
            dict.fromkeys(topics, self.mapping) if self.mapping else saved,
            dict.fromkeys(topics, self.decoder) if self.decoder else {},
        )
