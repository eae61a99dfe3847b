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
import weakref
from typing import NamedTuple, cast

__all__ = [
    "Busy", "Damaged", "Dropped", "Error", "Forked", "Held", "Record", "Region", "Restored", "Ring", "Row",
    "Unsupported", "read_row",
]

# Offsets in a ring's file.
_VERSION = 8
_CAPACITY = 16
_GENERATION = 24
_DROPPED = 32
_HELD = 36
_PLAIN_READER_PID = 40
_TARGET = 48
_TAIL = 64
_UNFORCED_BOOT = 80
_WRITTEN_INODE = 88
_WRITTEN_BIRTH = 96
_HEAD = 128
_GIVEN = 136
_READER_PID = 144
_SIGNAL = 192
_DATA = 256

_SMALLEST_RING = 512
_FRAME_BYTES = 8
_LENGTH_BITS = 24
_SKIP = 2**64 - 1
_SLEEPER = 1
_READER_LOCK = 0
_WRITER_LOCK = 2

# A worker can die between moving the tail and signalling.
_LONGEST_SLEEP_SECONDS = 0.1
_RING_WATCH_SECONDS = 0.1
_ROW_WATCH_SECONDS = 100e-6  # a drop takes at least this long to return
_ROW_SPIN_SECONDS = 50e-6
_LONGEST_ROW_NAP_SECONDS = 0.02

# Linux on x86-64.
_FLOCK = struct.Struct("hhqqi4x")
_F_OFD_GETLK = 36
_F_OFD_SETLK = 37
_STATX = struct.Struct("I76xQI164x")  # the mask, and the time of birth
_STATX_BTIME = 0x800
_AT_EMPTY_PATH = 0x1000
_SYS_STATX = 332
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
    """The file is not a ring, or holds values that no correct worker or reader could have written."""


class Dropped(Error):
    """The region has been dropped, or its file removed, moved or replaced. A ring's records are read first."""


class Held(Error):
    """The ring may have lost writes, and returns no record until an operator has run rdmo resume."""


class Restored(Error, ValueError):
    """The ring has gone back in time, so a position that was stored before names other records now."""


class Forked(Error):
    """The ring was opened by the parent of this process."""


class Record(NamedTuple):
    """A record in place. Use the read-only payload only until the record is released; bytes(payload) copies it."""

    payload: memoryview
    endpoint: int  # the id of the endpoint that pushed the record
    position: int  # where the record ends, in bytes since the ring was created


class Row(NamedTuple):
    """A copy of a guarded row. Reads of the same version saw the same row."""

    data: bytes
    version: int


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


def _dropped(kind: str, path: str) -> Dropped:
    return Dropped(f"{kind} {path!r} has been dropped, or its file was removed, moved or replaced")


def _words(view: memoryview) -> memoryview:
    return view[:len(view) & -8].cast("Q")


def _futex(*arguments: int) -> None:
    if _syscall(_SYS_FUTEX, *arguments) < 0:
        cause = ctypes.get_errno()
        if cause not in (errno.EAGAIN, errno.ETIMEDOUT, errno.EINTR):
            raise OSError(cause, f"futex: {os.strerror(cause)}")


def _boot() -> int:
    """The two halves of the kernel's boot id, XORed, with the low bit set. Returns 0 if the id is unreadable."""
    try:
        with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
            high, low = divmod(int(file.read().replace("-", ""), 16), 2**64)
    except OSError:
        return 0
    return (high ^ low) | 1


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass
    except (ProcessLookupError, OverflowError):
        return False
    return pid != 0


def _birth(descriptor: int) -> int:
    """When an open file was created, in nanoseconds, or 0 if that is not known. On Linux, os.stat does not say."""
    path, about = ctypes.create_string_buffer(1), ctypes.create_string_buffer(_STATX.size)
    _syscall(_SYS_STATX, descriptor, ctypes.addressof(path), _AT_EMPTY_PATH, _STATX_BTIME, ctypes.addressof(about), 0)
    mask, seconds, nanoseconds = _STATX.unpack(about.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0


class _Watch:
    """Notices that an open file no longer belongs to its region. Asks the kernel at most once per interval."""

    def __init__(self, path: str, descriptor: int, interval: float) -> None:
        self.opened = os.fstat(descriptor)
        self._path = os.path.realpath(os.fsdecode(path))
        # rdmo keeps this link beside a file that the user chose.
        self._link = "{}/.{}.rdmo".format(*os.path.split(self._path))
        self._has_target = os.path.exists(self._link_text())
        self._interval = interval
        self._due = 0.0

    def _link_text(self) -> str:
        try:
            return os.readlink(self._link)
        except OSError:
            return ""

    def is_gone(self) -> bool:
        now = time.monotonic()
        if now < self._due:
            return False
        try:
            text = self._link_text()
            found = os.stat(self._path)
            # A bind mount keeps a deleted file's path.
            if not os.path.samestat(found, self.opened) or found.st_nlink == 0 or text == "dropped":
                return True
            # The link reads DIR/targets/TARGET/ID. If DIR/targets is visible, the target must be there too.
            if self._has_target or os.path.exists(os.path.dirname(os.path.dirname(text))):
                os.stat(text)
        except (FileNotFoundError, NotADirectoryError):
            return True
        except PermissionError:
            pass  # A process that has lost permission to stat cannot tell.
        self._due = now + self._interval
        return False


_open_rings: weakref.WeakSet[Ring] = weakref.WeakSet()


def _leave_rings_to_parent() -> None:
    for ring in _open_rings:
        ring._is_forked = True
        ring._lock_file.close()


os.register_at_fork(after_in_child=_leave_rings_to_parent)


class Ring:
    """A ring's one reader, which starts just before the oldest record that has not been released.

    One thread uses it at a time, and a forked child cannot read. Opening raises Busy, Held, Dropped, Damaged,
    Unsupported or OSError.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _require_sound_machine()
        self._path = os.fspath(path)
        self._is_forked = False
        self._target = self._given = self._given_at_open = 0
        self._views: list[memoryview] = []
        # A lock lasts as long as any descriptor or mapping of its open file, so the lock file is never mapped.
        self._lock_file = open(self._path, "r+b", buffering=0, opener=_open_at_once)
        _open_rings.add(self)
        try:
            self._watch = _Watch(self._path, self._lock_file.fileno(), _RING_WATCH_SECONDS)
            self._map()
            self._become_reader()
        except BaseException:
            self.close()
            raise

    def _map(self) -> None:
        size = self._watch.opened.st_size
        if size < _SMALLEST_RING or self._lock_file.read(8) != b"RDMORING":
            raise Damaged(f"{self._path!r} is damaged, or is not an rdmo ring")
        with open(self._path, "r+b", buffering=0, opener=_open_at_once) as file:
            if not os.path.sameopenfile(file.fileno(), self._lock_file.fileno()):
                raise _dropped("ring", self._path)
            whole = memoryview(mmap.mmap(file.fileno(), size))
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
        # A container can look like another boot. Check the stamp twice: the worker may have just stopped cleanly.
        if self._has_foreign_stamp() and not self._has_writer() and self._has_foreign_stamp():
            raise self._hold()
        try:
            self._lock(_F_OFD_SETLK, fcntl.F_WRLCK, _READER_LOCK)
        except (BlockingIOError, PermissionError):
            pid = self._u64[_PLAIN_READER_PID // 8] or self._u64[_READER_PID // 8]
            holder = f"process {pid}" if _is_alive(pid) else "in another container, or forked by an earlier reader"
            raise Busy(f"ring {self._path!r} already has a reader ({holder})") from None
        self._u64[_READER_PID // 8] = os.getpid()
        self._generation = self._u64[_GENERATION // 8]
        self._position = self._tail = self._head = self._u64[_HEAD // 8]
        self._load_tail()
        if self._u64[_PLAIN_READER_PID // 8]:
            # The last reader did not record which positions it was given.
            self._give()
            self._u64[_PLAIN_READER_PID // 8] = 0
        self._given = self._given_at_open = self._u64[_GIVEN // 8]

    def _has_foreign_stamp(self) -> bool:
        """Whether the ring was being written in another boot or another file."""
        boot, inode = self._u64[_UNFORCED_BOOT // 8], self._u64[_WRITTEN_INODE // 8]
        birth, own_birth = self._u64[_WRITTEN_BIRTH // 8], _birth(self._lock_file.fileno())
        is_own_file = inode == self._watch.opened.st_ino and (birth == own_birth or 0 in (birth, own_birth))
        return (inode != 0 and not is_own_file) or boot not in (0, _boot())

    def _has_writer(self) -> bool:
        return self._lock(_F_OFD_GETLK, fcntl.F_WRLCK, _WRITER_LOCK) != fcntl.F_UNLCK

    def _lock(self, command: int, kind: int, byte: int) -> int:
        """Returns the kind of lock that the kernel answers with."""
        return int(_FLOCK.unpack(fcntl.fcntl(self._lock_file, command, _FLOCK.pack(kind, os.SEEK_SET, byte, 1, 0)))[0])

    def _give(self) -> None:
        """Records in the header that the caller may now store any position up to the tail."""
        self._u64[_GIVEN // 8] = self._tail
        # If the records would survive power loss, this word must too, or the loss would look like a restore.
        if self._u64[_UNFORCED_BOOT // 8] == 0:
            cast(mmap.mmap, self._bytes.obj).flush(0, _DATA)
        self._given = self._tail

    def _require_opener(self) -> None:
        if self._is_forked:
            raise Forked(f"ring {self._path!r} was opened by the parent of this process: open it after the fork")

    def _hold(self) -> Held:
        return Held(
            f"ring {self._path!r} is held, since it may have lost writes, as at power loss or in a copy of a busy "
            "directory: see rdmo status, check the ring, then run rdmo resume"
        )

    def _restore(self, position: int) -> Restored:
        return Restored(
            f"no reader of ring {self._path!r} was given position {position}, so the ring was restored from a backup, "
            "lost writes or was made again: forget the stored position, and read on from the oldest record, which may "
            "be one that was handled before"
        )

    def _damage(self, fault: str) -> Damaged:
        return Damaged(f"ring {self._path!r} is damaged: {fault}; drop it, and make it again")

    @property
    def generation(self) -> int:
        """A stored position means something only in this generation."""
        return self._generation

    @property
    def position(self) -> int:
        """The current record's position. At first, the position of the last record released, or 0."""
        return self._position

    def next(self, timeout: float = 0) -> Record | None:
        """Moves to the next record, sleeping up to that many seconds for one. Returns None if none came.

        Raises Dropped after the last record of a dropped ring. Also raises Held, Restored, Forked or Damaged.
        """
        self._require_opener()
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
            if not self._is_dropped() and not self._watch.is_gone():
                return None
            # The last records may have come between the two checks.
            record = self._record_after(self._position)
            if record is None:
                raise _dropped("ring", self._path)
        if record.position > self._given:
            self._give()
        self._position = record.position
        return record

    def _is_dropped(self) -> bool:
        return self._u32[_DROPPED // 4] != 0 or self._u64[_GENERATION // 8] != self._generation

    def _sleep(self, seconds: float) -> None:
        signal = self._address + _SIGNAL
        # The kernel does the atomic OR, which is also a full fence: either the worker sees the bit, or the check below
        # sees the new tail. The call wakes nobody: no thread sleeps on the magic number, or on a signal that was 0.
        _futex(self._address, _FUTEX_WAKE_OP, 0, 0, signal, _FUTEX_OP_OR << 28 | _SLEEPER << 12)
        word = self._u32[_SIGNAL // 4]
        # If the bit is clear, the worker has signalled since the OR, and would not signal again.
        if word & _SLEEPER and self._u64[_TAIL // 8] == self._position and not self._is_dropped():
            timespec = (ctypes.c_long * 2)(0, int(seconds * 1e9))
            _futex(signal, _FUTEX_WAIT, word, ctypes.addressof(timespec), 0, 0)

    def _load_tail(self) -> None:
        tail = self._u64[_TAIL // 8]
        target = self._u64[_TARGET // 8]
        if target != self._target:
            if target and self._target:
                raise _dropped("ring", self._path)
            self._target = target
        if self._u32[_HELD // 4]:
            raise self._hold()
        if self._u64[_GIVEN // 8] < self._given:
            raise self._restore(self._position)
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
        """Releases the current record, or the record at that position, and all earlier records.

        The reader skips ahead if it has not reached the position. A position already released changes nothing.
        Raises Restored if the position is beyond what the ring's earlier readers were given, ValueError if no record
        has the position, and any exception that next raises.
        """
        self._require_opener()
        if position is None:
            position = self._position
        if position <= self._head:
            return
        if position > self._given == self._given_at_open:
            raise self._restore(position)
        reached = self._position if position >= self._position else self._head
        while reached < position and (record := self._record_after(reached)) is not None:
            reached = record.position
        if reached != position:
            raise ValueError(
                f"ring {self._path!r} has no record at position {position}: "
                f"it holds those from {self._head} to {self._tail}"
            )
        if position > self._given:
            self._give()
        # Returns the bytes below the head to the worker, which acquires the head before it writes there.
        self._u64[_HEAD // 8] = self._head = reached
        self._position = max(self._position, reached)

    def close(self) -> None:
        """Lets another reader open the ring. Unreleased records stay. Unmaps once no payload refers to the file."""
        if self._views and not self._is_forked:
            if self._u64[_GIVEN // 8] == self._given > self._given_at_open:
                # The reader stopped short of the tail that it recorded as given.
                self._u64[_GIVEN // 8] = max(self._position, self._given_at_open)
            # A child that is just being forked still shares the open file.
            self._lock(_F_OFD_SETLK, fcntl.F_UNLCK, _READER_LOCK)
        self._lock_file.close()
        while self._views:
            self._views.pop().release()

    def __enter__(self) -> Ring:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Region:
    """A plain region's file, mapped read-only, for read_row. Any number of threads may read rows of it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _require_sound_machine()
        self._path = os.fspath(path)
        with open(self._path, "rb", buffering=0, opener=_open_at_once) as file:
            self._bytes = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            self._watch = _Watch(self._path, file.fileno(), _ROW_WATCH_SECONDS)
        self._u64 = _words(self._bytes)

    @property
    def size(self) -> int:
        return len(self._bytes)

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
    _require_timeout(timeout)
    guards._require_range(guard_offset, 8)
    table._require_range(row_offset, length)
    if guard_offset % 8:
        raise ValueError(f"a guard's offset is a multiple of 8, not {guard_offset}")
    start = time.monotonic()
    while True:
        for region in (guards, table):
            if region._watch.is_gone():
                raise _dropped("region", region._path)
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
