"""Delta Lake's log: the only module that reads one or commits to it."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import quote

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.buckets import SCHEME, S3Path
from fissura.store.parts import Part
from fissura.store.places import Place

# Every commit goes through the old commits and removed files that Delta remembers, so it must
# forget them soon. `merging.sweep` is what deletes the files, and it waits for hours.
_REMEMBERED_S = 20
_CONFIGURATION = {
    "delta.checkpointInterval": "20",
    "delta.logRetentionDuration": f"interval {_REMEMBERED_S} seconds",
    "delta.deletedFileRetentionDuration": f"interval {_REMEMBERED_S} seconds",
}
_CLEAN_EVERY = 40
_PART_FIELDS = "path", "size_bytes", "num_records", "max.revision", "max.time"

_opened: dict[Place, "Log"] = {}
_MOST_OPENED = 100


class Log:
    """A table's log at one version. It never changes, so threads and snapshots share it."""

    def __init__(self, folder: Place) -> None:
        self._folder = folder
        self._confirmed = time.time()
        self._marks: dict[str, int | None] = {}
        with _explained(folder):
            self._delta = DeltaTable(_url(folder), storage_options=_options(folder))
            self.version = self._delta.version()
            added = pa.table(self._delta.get_add_actions(flatten=True))
        fields = [name for name in _PART_FIELDS if name in added.column_names]
        self.parts = [Part(*map(a.get, _PART_FIELDS)) for a in added.select(fields).to_pylist()]
        self._written = self._written_ns(self.version)

    @staticmethod
    def latest(folder: Place) -> "Log | None":
        """None for a table that was never written."""
        if (log := _opened.get(folder)) and log._surely_latest():
            return log
        if (folder / "_delta_log").exists():
            with suppress(TableNotFoundError):
                log = Log(folder)
                if len(_opened) > _MOST_OPENED:
                    _opened.clear()
                _opened[folder] = log
                return log
        return None

    def _surely_latest(self) -> bool:
        """That the next commit is absent says so only while it cannot have been cleaned away."""
        now = time.time()
        if self._written_ns(self.version + 1) or self._written_ns(self.version) != self._written:
            return False
        if not self._written or time.time() - self._confirmed > _REMEMBERED_S:
            return False
        self._confirmed = now
        return True

    def is_latest(self) -> bool:
        if self._written_ns(self.version + 1):
            return False
        latest = Log.latest(self._folder)
        return latest is not None and latest.version == self.version

    @property
    def table_id(self) -> str:
        return str(self._delta.metadata().id)

    def mark(self, name: str) -> int | None:
        if name not in self._marks:
            with _explained(self._folder):
                self._marks[name] = self._delta.transaction_version(name)
        return self._marks[name]

    def commit(
        self, parts: Sequence[Part], marks: Mapping[str, int], replacing: Sequence[Part]
    ) -> bool:
        """False if another writer committed first, or may have."""
        started = time.time()
        if not self.is_latest():
            return False
        for part in parts:  # The sweep takes those of a writer that has stood still for hours.
            if not (file := self._folder / part.name).is_file():
                raise FissuraError(f"{file} was deleted before it was committed. Try again.")
        now_ms = int(started * 1000)
        actions: list[AddAction | RemoveAction] = [
            AddAction(p.name, p.size, {}, now_ms, not replacing, p.statistics) for p in parts
        ]
        actions += [RemoveAction(p.name, False, now_ms, p.size, {}) for p in replacing]
        # Delta lets plain appends pass each other. A mark that every writer moves makes them
        # conflict, so what a writer checked at this version still holds when it commits.
        marks = {**marks, "fissura": self.version + 1}
        with _explained(self._folder):
            try:
                self._delta.create_write_transaction(
                    actions,
                    "append",
                    self._delta.schema(),
                    commit_properties=CommitProperties(
                        app_transactions=[Transaction(*mark) for mark in marks.items()]
                    ),
                    post_commithook_properties=PostCommitHookProperties(
                        cleanup_expired_logs=self.version % _CLEAN_EVERY == 0
                    ),
                )
            except CommitFailedError:
                return False
        # A writer that stood still may have filled the place of a commit that was cleaned away.
        if time.time() - started > _REMEMBERED_S:
            return False
        places.sync(self._commit_file(self.version + 1))
        return True

    def _commit_file(self, version: int) -> Place:
        return self._folder / "_delta_log" / f"{version:020}.json"

    def _written_ns(self, version: int) -> int | None:
        return places.changed_ns(self._commit_file(version))


def was_open(folder: Place) -> bool:
    return folder in _opened


def create(folder: Place, schema: pa.Schema) -> None:
    places.make_folder(folder)
    # Another writer may create it at the same moment.
    with _explained(folder), suppress(CommitFailedError):
        DeltaTable.create(
            _url(folder),
            schema,
            mode="ignore",
            storage_options=_options(folder),
            configuration=_CONFIGURATION,
            commit_properties=CommitProperties(max_commit_retries=0),
        )


def _url(folder: Place) -> str:
    return SCHEME + quote(folder.key) if isinstance(folder, S3Path) else folder.as_uri()


def _options(folder: Place) -> dict[str, str] | None:
    """So that Delta reaches a bucket as Arrow does, which also finds its region."""
    if not isinstance(folder, S3Path):
        return None
    options = {"aws_region": folder.filesystem.region or "us-east-1", "retry_timeout": "10s"}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
        options |= {"aws_endpoint_url": endpoint, "aws_allow_http": "true"}
        # Else, for such a server, it would ignore profiles and always ask a metadata address.
        options["AWS_FORCE_CREDENTIAL_LOAD"] = "true"
    return options


@contextmanager
def _explained(folder: Place) -> Iterator[None]:
    try:
        yield
    except TableNotFoundError:
        raise
    except DeltaError as error:
        raise FissuraError(f"The table in {folder} cannot be used: {error}") from error
