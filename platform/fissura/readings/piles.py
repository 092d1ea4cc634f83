"""More rows than fit in memory, kept in a temporary file and given back in slices by key."""

import math
import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.errors import FissuraError

SERIES = "series"
SLICE_ROWS = 256_000
_SAMPLES_A_SLICE = 1000

# The series is the real part and the time the other, since NumPy orders them that way.
Keys = NDArray[np.complex128]


class Pile:
    """Rows with a `SERIES` number and a `time`. Those with the same of both stay in their order.

    A slice holds all the rows of a range of keys, though not in order. A small pile needs no file.
    """

    def __init__(self) -> None:
        self._rows = 0
        self._runs: list[Callable[[], pa.RecordBatch]] = []  # Each is in the order of its keys.
        self._samples: list[Keys] = []
        self._every = math.ceil(SLICE_ROWS / _SAMPLES_A_SLICE)

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        (run,) = rows.combine_chunks().to_batches()
        series, time = _columns(run)
        steps = np.diff(series)
        if not np.all((steps > 0) | ((steps == 0) & (np.diff(time) >= 0))):
            # Small integers sort in one pass.
            run = run.take(np.lexsort((time, series.astype(np.min_scalar_type(series.max())))))
        self._rows += len(run)
        self._runs.append(self._written(run) if self._rows > SLICE_ROWS else lambda: run)
        self._samples.append(_keys(run, self._every))

    def __len__(self) -> int:
        """The count of slices. Nothing can be added after this."""
        return len(self._cuts[0]) - 1 if self._runs else 0

    def __getitem__(self, number: int) -> pa.Table:
        cuts = zip(self._runs, self._cuts[:, number : number + 2].tolist(), strict=True)
        # Each is copied, so that no more of the file is in memory than is wanted.
        parts = (pa.concat_batches([run()[start:end]]) for run, (start, end) in cuts if end > start)
        return pa.concat_tables(map(pa.table, parts), promote_options="default").combine_chunks()

    def __iter__(self) -> Iterator[pa.Table]:
        return (self[number] for number in range(len(self)))

    @cached_property
    def _cuts(self) -> NDArray[np.intp]:
        """For each run, the row at which each slice begins, and its end."""
        firsts = np.unique(np.sort(np.concatenate(self._samples))[:: SLICE_ROWS // self._every])
        keys = (_keys(run()) for run in self._runs)
        return np.array([[*np.searchsorted(own, firsts), len(own)] for own in keys])

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _written(self, run: pa.RecordBatch) -> Callable[[], pa.RecordBatch]:
        try:
            start = self._file.seek(-self._file.tell() % mmap.ALLOCATIONGRANULARITY, 1)
            left = data = memoryview(run.serialize())
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise FissuraError(
                f"The readings cannot be sorted in the temporary folder: {error.strerror}. "
                "Set TMPDIR to one with more room."
            ) from error
        return partial(_mapped, self._file, start, len(data), run.schema)


def _mapped(file: IO[bytes], start: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
    own = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
    return pa.ipc.read_record_batch(pa.py_buffer(own), schema)


def _columns(run: pa.RecordBatch) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    return run[SERIES].to_numpy(), run["time"].cast(pa.int64()).to_numpy()


def _keys(run: pa.RecordBatch, every: int = 1) -> Keys:
    series, time_us = (column[::every] for column in _columns(run))
    keys = series.astype(np.complex128)
    keys.imag = time_us
    return keys
