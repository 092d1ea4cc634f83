"""More rows than fit in memory, kept in a temporary file and given back in slices by key."""

import math
import mmap
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.errors import FissuraError

SERIES = "series"
SLICE_ROWS = 256_000
_SAMPLES_A_SLICE = 1000

# The series is the real part and the time the other, since NumPy orders them that way.
Keys = NDArray[np.complex128]


class _Run(NamedTuple):
    """Rows in the order of their keys, and where they are in the file."""

    schema: pa.Schema
    start: int
    size: int
    sample: Keys


class Pile:
    """Rows with a `SERIES` number and a `time`. Those with the same of both stay in their order.

    A slice holds all the rows of a range of keys, though not in order.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._runs: list[_Run] = []
        self._every = math.ceil(SLICE_ROWS / _SAMPLES_A_SLICE)

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        (batch,) = rows.combine_chunks().to_batches()
        series, time = _columns(batch)
        steps = np.diff(series)
        if not np.all((steps > 0) | ((steps == 0) & (np.diff(time) >= 0))):
            # Small integers sort in one pass.
            batch = batch.take(np.lexsort((time, series.astype(np.min_scalar_type(series.max())))))
        start = self._file.tell()
        try:
            size = self._file.write(batch.serialize())
            self._file.write(bytes(-size % mmap.ALLOCATIONGRANULARITY))
            self._file.flush()
        except OSError as error:
            raise FissuraError(
                f"The readings cannot be sorted in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error
        sample = _keys(batch, self._every)
        self._runs.append(_Run(batch.schema, start, size, sample))

    def __len__(self) -> int:
        """The count of slices. Nothing can be added after this."""
        return len(self._cuts[0]) - 1 if self._runs else 0

    def __getitem__(self, number: int) -> pa.Table:
        # Copied, so that only what is wanted of the file is ever in memory.
        return pa.concat_tables(
            (
                pa.table(pa.concat_batches([self._mapped(run)[start:end]]))
                for run, (start, end) in zip(
                    self._runs, self._cuts[:, number : number + 2].tolist(), strict=True
                )
                if end > start
            ),
            promote_options="default",
        ).combine_chunks()

    def __iter__(self) -> Iterator[pa.Table]:
        return (self[number] for number in range(len(self)))

    @cached_property
    def _cuts(self) -> NDArray[np.intp]:
        """For each run, the row at which each slice begins, and its end."""
        samples = np.sort(np.concatenate([run.sample for run in self._runs]))
        firsts = np.unique(samples[:: SLICE_ROWS // self._every])
        keys = (_keys(self._mapped(run)) for run in self._runs)
        return np.array([[*np.searchsorted(own, firsts), len(own)] for own in keys])

    def _mapped(self, run: _Run) -> pa.RecordBatch:
        own = mmap.mmap(self._file.fileno(), run.size, access=mmap.ACCESS_READ, offset=run.start)
        return pa.ipc.read_record_batch(pa.py_buffer(own), run.schema)


def _columns(batch: pa.RecordBatch) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    return batch[SERIES].to_numpy(), batch["time"].cast(pa.int64()).to_numpy()


def _keys(batch: pa.RecordBatch, every: int = 1) -> Keys:
    series, time_us = (column[::every] for column in _columns(batch))
    keys = series.astype(np.complex128)
    keys.imag = time_us
    return keys
