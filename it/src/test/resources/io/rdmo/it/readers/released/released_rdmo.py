# rdmo.py as first released, unchanged but for the removal of what reads rows. Do not update it.
# SPDX-License-Identifier: Apache-2.0
"""Consumes rdmo's rings and reads its guarded rows, with no JVM. docs/readers.md has the protocol and an example.

Python has no fences, so this is sound only on x86-64, where every load acquires and every store releases. Elsewhere,
opening a file raises Unsupported. It needs CPython 3.8 or later, on Linux.

Shared words are touched only as items of a memoryview of their own width, which CPython moves with one instruction.
The struct module will not do: pack_into zeroes its target first, and explicit byte orders go a byte at a time.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import mmap
import os
import platform
import struct
import sys
import time
from typing import NamedTuple

__all__ = ["Busy", "Damaged", "Dropped", "Error", "Record", "Ring", "Unsupported"]

# Offsets in a ring's file.
_VERSION = 8
_CAPACITY = 16
_GENERATION = 24
_DROPPED = 32
_READER_PID = 40
_TAIL = 64
_HEAD = 128
_SIGNAL = 192
_DATA = 256

_SMALLEST_RING = 512
_FRAME_BYTES = 8
_LENGTH_BITS = 24
_SKIP = 2**64 - 1
_SLEEPER = 1

# A worker can die between moving the tail and ringing.
_LONGEST_SLEEP_SECONDS = 0.1
_ROW_SPIN_SECONDS = 50e-6
_LONGEST_ROW_NAP_SECONDS = 0.02

# Linux on x86-64.
_F_OFD_SETLK = 37
_SYS_FUTEX = 202
_FUTEX_WAIT = 0
_FUTEX_WAKE_OP = 5
_FUTEX_OP_OR = 2

_syscall = ctypes.CDLL(None, use_errno=True).syscall
_syscall.argtypes = [ctypes.c_long] * 7
_syscall.restype = ctypes.c_long


class Error(Exception):
    """The base of this module's own exceptions."""


class Unsupported(Error):
    """This module cannot read soundly on this machine, or does not know the ring's version."""


class Busy(Error):
    """The ring already has a reader."""


class Damaged(Error):
    """The file is not a ring, or holds what no worker and reader that keep the rules could have left."""


class Dropped(Error):
    """The ring has been dropped, and its last record has been read."""


class Record(NamedTuple):
    """A record in place. Use its read-only payload only until it is released; bytes(payload) makes a copy."""

    payload: memoryview
    endpoint: int  # the id of the endpoint that pushed it
    position: int  # where it ends, in bytes since the ring was made


def _require_sound_machine() -> None:
    found = (platform.python_implementation(), sys.platform, platform.machine(), 8 * struct.calcsize("P"))
    if found != ("CPython", "linux", "x86_64", 64):
        raise Unsupported(
            "rdmo.py has no memory fences, so it needs 64-bit CPython on x86-64 Linux, and this is "
            f"{found[3]}-bit {found[0]} on {found[2]} {found[1]}: use rdmo.h or the Java client"
        )


def _require_timeout(timeout: float) -> None:
    if not timeout >= 0:
        raise ValueError(f"a timeout is 0 or more seconds, not {timeout}")


def _open_at_once(path: str, flags: int) -> int:
    """Opening a named pipe by mistake must not hang."""
    return os.open(path, flags | os.O_NONBLOCK)


def _words(view: memoryview) -> memoryview:
    return view[:len(view) & -8].cast("Q")


def _futex(*arguments: int) -> None:
    if _syscall(_SYS_FUTEX, *arguments) < 0:
        cause = ctypes.get_errno()
        if cause not in (errno.EAGAIN, errno.ETIMEDOUT, errno.EINTR):
            raise OSError(cause, f"futex: {os.strerror(cause)}")


class Ring:
    """A ring's one reader, which starts just before the oldest record that has not been released.

    One thread uses it at a time. Opening raises Busy, Damaged, Unsupported or OSError.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _require_sound_machine()
        self._path = os.fspath(path)
        self._pid = os.getpid()
        self._views: list[memoryview] = []
        self._file = open(self._path, "r+b", buffering=0, opener=_open_at_once)
        try:
            self._map()
            self._become_reader()
        except BaseException:
            self.close()
            raise

    def _map(self) -> None:
        size = os.fstat(self._file.fileno()).st_size
        if size < _SMALLEST_RING or self._file.read(8) != b"RDMORING":
            raise Damaged(f"{self._path!r} is damaged, or is not an rdmo ring")
        whole = memoryview(mmap.mmap(self._file.fileno(), size))
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(whole))
        self._bytes = whole.toreadonly()
        self._u64 = _words(whole)
        self._u32 = whole[:_DATA].cast("I")
        self._views = [self._bytes, self._u64, self._u32]
        version = self._u32[_VERSION // 4]
        if version != 1:
            raise Unsupported(f"{self._path!r} has version {version} of the ring format, and rdmo.py reads version 1")
        self._capacity = (size - _DATA) & -16
        if self._u64[_CAPACITY // 8] != self._capacity:
            raise self._damage("it has the capacity of another ring")

    def _become_reader(self) -> None:
        try:
            self._lock(fcntl.F_WRLCK)
        except (BlockingIOError, PermissionError):
            raise Busy(f"ring {self._path!r} already has a reader (process {self._u64[_READER_PID // 8]})") from None
        self._u64[_READER_PID // 8] = self._pid
        self._generation = self._u64[_GENERATION // 8]
        self._position = self._tail = self._head = self._u64[_HEAD // 8]
        self._load_tail()

    def _lock(self, kind: int) -> None:
        fcntl.fcntl(self._file, _F_OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 1, 0))

    def _damage(self, fault: str) -> Damaged:
        return Damaged(f"ring {self._path!r} is damaged: {fault}; drop it, and make it again")

    @property
    def generation(self) -> int:
        """A stored position means something only in this generation."""
        return self._generation

    @property
    def position(self) -> int:
        """The current record's. At first it is that of the last record released, or 0."""
        return self._position

    def next(self, timeout: float = 0) -> Record | None:
        """Moves to the next record, sleeping up to that many seconds for one. Returns None if none came.

        Raises Dropped after the last record of a dropped ring, and Damaged.
        """
        _require_timeout(timeout)
        record = self._poll()
        if record is not None or timeout == 0:
            return record
        deadline = time.monotonic() + timeout
        while record is None and (left := deadline - time.monotonic()) > 0:
            self._sleep(min(left, _LONGEST_SLEEP_SECONDS))
            record = self._poll()
        return record

    def _poll(self) -> Record | None:
        record = self._record_after(self._position)
        if record is None:
            if not self._is_dropped():
                return None
            # The last records may have come between the two looks.
            record = self._record_after(self._position)
            if record is None:
                raise Dropped(f"ring {self._path!r} has been dropped")
        self._position = record.position
        return record

    def _is_dropped(self) -> bool:
        return self._u32[_DROPPED // 4] != 0 or self._u64[_GENERATION // 8] != self._generation

    def _sleep(self, seconds: float) -> None:
        signal = self._address + _SIGNAL
        # The kernel does the atomic OR, which is also a full fence: either the worker sees the bit, or the look below
        # sees its tail. The call wakes nobody, since none sleeps on the magic, nor on a signal that was 0.
        _futex(self._address, _FUTEX_WAKE_OP, 0, 0, signal, _FUTEX_OP_OR << 28 | _SLEEPER << 12)
        word = self._u32[_SIGNAL // 4]
        # Without the bit, it has been rung since, and would not be rung again.
        if word & _SLEEPER and self._u64[_TAIL // 8] == self._position and not self._is_dropped():
            timespec = (ctypes.c_long * 2)(0, int(seconds * 1e9))
            _futex(signal, _FUTEX_WAIT, word, ctypes.addressof(timespec), 0, 0)

    def _load_tail(self) -> None:
        tail = self._u64[_TAIL // 8]
        if not self._tail <= tail < 2**63 or tail - self._head > self._capacity or (tail | self._head) % 8:
            raise self._damage(f"its head is {self._head} and its tail {tail}")
        self._tail = tail

    def _record_after(self, position: int) -> Record | None:
        if position == self._tail:
            self._load_tail()
            if position == self._tail:
                return None
        start = position
        offset = position % self._capacity
        frame = self._u64[(_DATA + offset) // 8]
        if frame == _SKIP:
            start += self._capacity - offset
            offset = 0
            frame = self._u64[_DATA // 8]
        endpoint, length = divmod(frame, 1 << _LENGTH_BITS)
        size = _FRAME_BYTES + ((length + 7) & -8)
        if frame == _SKIP or endpoint == 0 or offset + size > self._capacity or start + size > self._tail:
            raise self._damage(f"there is no record at position {position}")
        payload = _DATA + offset + _FRAME_BYTES
        return Record(self._bytes[payload:payload + length], endpoint, start + size)

    def release(self, position: int | None = None) -> None:
        """Releases the current record, or the one at that position, and all before it.

        If the reader has not reached the position, it goes on after it. One that is released already changes nothing.
        Raises ValueError if no record has that position, and Damaged.
        """
        if position is None:
            position = self._position
        if position <= self._head:
            return
        reached = self._position if position >= self._position else self._head
        while reached < position and (record := self._record_after(reached)) is not None:
            reached = record.position
        if reached != position:
            raise ValueError(
                f"ring {self._path!r} has no record at position {position}: "
                f"it holds those from {self._head} to {self._tail}"
            )
        # Gives the bytes below it back to the worker, which acquires this before it writes there.
        self._u64[_HEAD // 8] = self._head = reached
        self._position = max(self._position, reached)

    def close(self) -> None:
        """Lets another reader in. Held records stay. The file is unmapped once no payload refers to it."""
        # A forked child shares the lock: it must neither keep it after its parent, nor take it away.
        if self._views and self._pid == os.getpid():
            self._lock(fcntl.F_UNLCK)
        self._file.close()
        while self._views:
            self._views.pop().release()

    def __enter__(self) -> Ring:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
