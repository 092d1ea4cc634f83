"""From the bytes of recordings and photos to rows of the feature tables."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from fissura.errors import FissuraError
from fissura.photos import features as photo_features
from fissura.photos import images
from fissura.photos.features import PhotoSettings
from fissura.store.tables import FEATURES, Row
from fissura.taps import audio, onsets
from fissura.taps import features as tap_features
from fissura.taps.features import TapSettings

Settings = TapSettings | PhotoSettings
DEFAULT_SETTINGS: dict[str, Settings] = {"tap": TapSettings(), "photo": PhotoSettings()}
EMPTY = "the file is empty"
NO_TAP = "no hammer tap stands out in the recording"
_KINDS = dict.fromkeys(audio.SUFFIXES, "tap") | dict.fromkeys(images.SUFFIXES, "photo")


class Media(NamedTuple):
    """A file's content. `sha256` and `dataset` identify it."""

    dataset: str
    sha256: str
    data: bytes

    @classmethod
    def of(cls, dataset: str, data: bytes) -> "Media":
        return cls(dataset, hashlib.sha256(data).hexdigest(), data)

    @property
    def key(self) -> tuple[str, str]:
        return self.dataset, self.sha256


@dataclass
class Outcome:
    """What became of each file of a batch, by key."""

    rows: dict[tuple[str, str], int] = field(default_factory=dict)
    made_at: dict[tuple[str, str], datetime] = field(default_factory=dict)
    errors: dict[tuple[str, str], str] = field(default_factory=dict)

    def update(self, other: "Outcome") -> None:
        self.rows |= other.rows
        self.made_at |= other.made_at
        self.errors |= other.errors


def kind_of(path: str) -> str | None:
    return _KINDS.get(path[path.rfind(".") :].lower())


def encode_settings(settings: Settings) -> str:
    return msgspec.json.encode(settings).decode()


def extract(
    kind: str, batch: Iterable[Media], settings: Settings | None = None
) -> tuple[pa.Table, Outcome]:
    """Feature rows for files of one kind. An unreadable file does not stop the others."""
    settings = settings or DEFAULT_SETTINGS[kind]
    settings_text = encode_settings(settings)
    rows: list[Row] = []
    outcome = Outcome()
    for media in batch:
        if media.key in outcome.rows:  # A copy.
            continue
        try:
            if not media.data:
                raise FissuraError(EMPTY)
            if isinstance(settings, TapSettings):
                found, made_at = _taps(media.data, settings)
            else:
                found, made_at = _photo(media.data, settings)
        except FissuraError as error:
            outcome.errors[media.key] = str(error)
            continue
        shared = {"dataset": media.dataset, "sha256": media.sha256, "settings": settings_text}
        rows += [row | shared for row in found]
        outcome.rows[media.key] = len(found)
        if made_at:
            outcome.made_at[media.key] = made_at
    table = FEATURES[kind].rows(rows)
    return _with_mfcc(table, settings) if isinstance(settings, TapSettings) else table, outcome


def _taps(data: bytes, settings: TapSettings) -> tuple[list[Row], datetime | None]:
    samples, made_at = audio.decode(data, settings.rate_hz)
    rows = []
    for tap, onset in enumerate(onsets.find_onsets(samples, settings.rate_hz)):
        window, peak = tap_features.cut_window(samples, onset, settings)
        onset_s = round(onset / settings.rate_hz, 5)
        rows.append({"tap": tap, "onset_s": onset_s, "peak": peak, "window": window.tobytes()})
    if not rows:
        raise FissuraError(NO_TAP)
    return rows, made_at


def _with_mfcc(taps: pa.Table, settings: TapSettings) -> pa.Table:
    windows = np.frombuffer(b"".join(taps["window"].to_pylist()), np.int16)
    maps = tap_features.mfcc(windows.reshape(-1, settings.window), settings)
    starts = np.arange(len(maps) + 1, dtype=np.int32) * int(np.prod(settings.shape))
    column = pa.ListArray.from_arrays(starts, maps.ravel())
    return taps.set_column(taps.column_names.index("mfcc"), "mfcc", column)


def _photo(data: bytes, settings: PhotoSettings) -> tuple[list[Row], datetime | None]:
    picture, made_at, _ = images.decode(data)
    spectra = photo_features.spectra(picture, settings)
    row = {
        "width_px": picture.width,
        "height_px": picture.height,
        "tiles": len(spectra),
        "original": data,
        "spectra": spectra.tobytes(),
    }
    return [row], made_at
