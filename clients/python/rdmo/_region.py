# SPDX-License-Identifier: Apache-2.0
"""Reads a plain region in place."""

from __future__ import annotations

import mmap
import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from ._checks import require_timeout
from ._linux import open_at_once, require_sound_machine, words
from ._watch import Watch, dropped_error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_ROW_WATCH_SECONDS = 100e-6  # a drop takes at least this long to return
_ROW_SPIN_SECONDS = 50e-6
_LONGEST_ROW_NAP_SECONDS = 0.02


class Row(NamedTuple):
    """A copy of a guarded row. Reads of the same version saw the same row."""

    data: bytes
    version: int


class Region:
    """A plain region's file, mapped read-only. Any number of threads may read it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        require_sound_machine()
        self._path = os.fspath(path)
        with open(self._path, "rb", buffering=0, opener=open_at_once) as file:
            self._bytes = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            self._watch = Watch(self._path, file.fileno(), _ROW_WATCH_SECONDS)
        self._u64 = words(self._bytes)

    @property
    def size(self) -> int:
        return len(self._bytes)

    def array(self, dtype: DTypeLike = "u1", offset: int = 0, count: int | None = None) -> NDArray[Any]:
        """A read-only NumPy array of that many items, or of as many as fit. It is the region's memory, and no copy.

        The array stays valid after a close or a drop, and does not notice either. Raises IndexError or Dropped.
        """
        import numpy

        item_bytes = numpy.dtype(dtype).itemsize
        if item_bytes == 0:
            raise ValueError(f"the items of {dtype!r} have no size: give one, as in 'S16'")
        if count is None:
            count = max(self.size - offset, 0) // item_bytes
        self._require_range(offset, count * item_bytes)
        self._require_present()
        # Not from the view, which could not be released while the array lives.
        return numpy.frombuffer(memoryview(self._bytes.obj), dtype, count, offset)

    def _require_present(self) -> None:
        if self._watch.is_gone():
            raise dropped_error("region", self._path)

    def _require_range(self, offset: int, length: int) -> None:
        if offset < 0 or length < 0 or offset + length > self.size:
            raise IndexError(f"{length} bytes at offset {offset} do not fit {self._path!r} ({self.size} bytes)")

    def close(self) -> None:
        self._u64.release()
        self._bytes.release()

    def __enter__(self) -> Region:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_row(guards: Region, guard_offset: int, table: Region, row_offset: int, length: int, timeout: float) -> Row:
    """Copies a row of the table as it was between two scatters under that guard, which may be in another region.

    Raises IndexError if the guard or the row is not inside its region, ValueError if the guard is misaligned, Dropped
    if either region has been dropped, and TimeoutError if scatters overlapped every attempt for that many seconds, as
    when the worker died in the middle of the row and no other worker has started.
    """
    require_timeout(timeout)
    guards._require_range(guard_offset, 8)
    table._require_range(row_offset, length)
    if guard_offset % 8:
        raise ValueError(f"a guard's offset is a multiple of 8, not {guard_offset}")
    start = time.monotonic()
    while True:
        guards._require_present()
        table._require_present()
        version = guards._u64[guard_offset // 8]
        if version % 2 == 0:
            data = bytes(table._bytes[row_offset:row_offset + length])
            if guards._u64[guard_offset // 8] == version:
                return Row(data, version)
        waited = time.monotonic() - start
        if waited >= timeout:
            raise TimeoutError(
                f"gave up after {timeout}s waiting for the guard at offset {guard_offset} of {guards._path!r} "
                "to be even: is a worker running?"
            )
        if waited > _ROW_SPIN_SECONDS:
            # A plain region's file has no futex to wait on, so poll, with sleeps that grow with the wait.
            time.sleep(min(waited / 4, timeout - waited, _LONGEST_ROW_NAP_SECONDS))
