# SPDX-License-Identifier: Apache-2.0
"""Consumes rdmo's rings and reads its guarded rows, with no JVM. docs/readers.md has the protocol and an example.

Python has no fences, so this is sound only on x86-64, where every load acquires and every store releases. Elsewhere,
opening a file raises Unsupported. It needs CPython 3.8 or later, on Linux.

Shared words are touched only as items of a memoryview of their own width, which CPython moves with one instruction.
The struct module will not do: pack_into zeroes its target first, and explicit byte orders go a byte at a time.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import functools
import mmap
import os
import platform
import re
import struct
import sys
import time
import weakref
from typing import Callable, Iterator, NamedTuple, cast

__all__ = [
    "Busy", "Damaged", "Dropped", "Error", "Forked", "Held", "NeedsName", "NoSuchReader", "Reader", "Record", "Region",
    "Restored", "Ring", "Row", "Unsupported", "create_reader", "drop_reader", "list_readers", "read_row",
]

# Offsets in a ring's file.
_VERSION = 8
_CAPACITY = 16
_GENERATION = 24
_DROPPED = 32
_HELD = 36
_PLAIN_READER_PID = 40
_TARGET = 48
_SIZE = 56
_TAIL = 64
_UNFORCED_BOOT = 80
_WRITTEN_INODE = 88
_WRITTEN_BIRTH = 96
_HEAD = 128
_GIVEN = 136
_READER_PID = 144
_SIGNAL = 192
_DATA = 256

# Offsets in the table of named readers, and in each of its slots.
_IN_USE = 16
_PLACEMENTS = 24
_FIRST_SLOT = 128
_SLOT_POSITION = 0
_SLOT_GIVEN = 8
_SLOT_PID = 16
_SLOT_NAME = 64
_SLOT_BYTES = 128

_MAX_READERS = 64
_MAX_NAME = 64
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,63}")
_TABLE_START = b"RDMONAME\1\0\0\0\0\0\0\0"
_TABLE_BYTES = _FIRST_SLOT + _MAX_READERS * _SLOT_BYTES
_TABLE_ALIGNMENT = 65536
_VERSION_2 = 2 << 32 | 2  # the version is there twice
_NAMED = 5  # the low bits of the head while the ring has named readers
_TO_OLDEST = 1  # the position of a new reader, until it is placed
_TO_TAIL = 3

_SMALLEST_RING = 512
_FRAME_BYTES = 8
_LENGTH_BITS = 24
_SKIP = 2**64 - 1
_SLEEPER = 1
_READER_LOCK = 0
_WRITER_LOCK = 2
_TABLE_LOCK = 3
_FIRST_SLOT_LOCK = 64
_TABLE_PATIENCE_SECONDS = 10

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
_SYS_MPROTECT = 10
_SYS_STATX = 332
_SYS_FUTEX = 202
_FUTEX_WAIT = 0
_FUTEX_WAKE = 1
_FUTEX_WAKE_OP = 5
_FUTEX_OP_OR = 2
_COMPARE_AND_SWAP = bytes.fromhex(
    "48 89 f0"  # mov rax, rsi
    "f0 48 0f b1 17"  # lock cmpxchg [rdi], rdx
    "c3"  # ret
)

_syscall = ctypes.CDLL(None, use_errno=True).syscall
_syscall.argtypes = [ctypes.c_long] * 7
_syscall.restype = ctypes.c_long


class Error(Exception):
    """The base of this module's own exceptions."""


class Unsupported(Error):
    """This module cannot read soundly on this machine, or does not know the ring's version."""


class Busy(Error):
    """The ring already has a reader, or another process has the named reader open."""


class NeedsName(Error):
    """The ring has named readers, and can be read only as one of them."""


class NoSuchReader(Error, LookupError):
    """The ring has no reader of that name."""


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


class Reader(NamedTuple):
    """A named reader, as list_readers found it."""

    name: str
    position: int  # up to which the reader has released records
    lag_bytes: int  # from there to the tail
    is_attached: bool  # whether a process has the reader open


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


def _require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"{name[:80]!r} is not a valid reader name: use 1 to 64 characters from A-Z a-z 0-9 . _ - and start with "
            "neither . nor -"
        )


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


@functools.lru_cache(maxsize=None)
def _compare_and_swap() -> Callable[[int, int, int], int]:
    """A function of an address, an expected word and a new word, which returns the word found. It is a full fence.

    Named readers share the head, and neither Python, the C library nor the kernel offers this instruction.
    """
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    page.write(_COMPARE_AND_SWAP)
    code = ctypes.c_char.from_buffer(page)
    if _syscall(_SYS_MPROTECT, ctypes.addressof(code), mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_EXEC, 0, 0, 0) < 0:
        raise Unsupported(
            f"named readers need one page of executable memory ({os.strerror(ctypes.get_errno())}): allow that, as "
            "with MemoryDenyWriteExecute=no, or use rdmo.h or the Java client"
        )
    # The cast keeps the page alive.
    return ctypes.cast(ctypes.pointer(code), ctypes.PYFUNCTYPE(*[ctypes.c_uint64] * 4))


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


def _describe_process(pid: int) -> str:
    return f"process {pid}" if _is_alive(pid) else "in another container, or forked by an earlier reader"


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


_open_rings: weakref.WeakSet[_RingFile] = weakref.WeakSet()


def _leave_rings_to_parent() -> None:
    for ring in _open_rings:
        ring._is_forked = True
        ring._lock_file.close()


os.register_at_fork(after_in_child=_leave_rings_to_parent)


class _RingFile:
    """A mapped ring and its table of named readers. Opening takes the lock under which readers are opened, created and
    dropped, and finishes or undoes what a process that died with that lock has left.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _require_sound_machine()
        self._path = os.fspath(path)
        self._is_forked = False
        self._table = 0  # its offset in the file, if the ring has a sound table
        self._views: list[memoryview] = []
        # A lock lasts as long as any descriptor or mapping of its open file, so the lock file is never mapped.
        self._lock_file = open(self._path, "r+b", buffering=0, opener=_open_at_once)
        _open_rings.add(self)
        try:
            self._lock_table()
            self._watch = _Watch(self._path, self._lock_file.fileno(), _RING_WATCH_SECONDS)
            self._map()
            if self._may_have_table():
                self._recover_table()
        except BaseException:
            self._close()
            raise

    def _lock(self, command: int, kind: int, byte: int, count: int = 1) -> int:
        """Returns the kind of lock that the kernel answers with."""
        answer = fcntl.fcntl(self._lock_file, command, _FLOCK.pack(kind, os.SEEK_SET, byte, count, 0))
        return int(_FLOCK.unpack(answer)[0])

    def _try_lock(self, byte: int, count: int = 1) -> bool:
        try:
            self._lock(_F_OFD_SETLK, fcntl.F_WRLCK, byte, count)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _is_locked(self, byte: int) -> bool:
        return self._lock(_F_OFD_GETLK, fcntl.F_WRLCK, byte) != fcntl.F_UNLCK

    def _lock_table(self) -> None:
        deadline = time.monotonic() + _TABLE_PATIENCE_SECONDS
        while not self._try_lock(_TABLE_LOCK):
            if time.monotonic() > deadline:
                raise Busy(
                    "another process has stopped in the middle of opening, creating or dropping a reader of ring "
                    f"{self._path!r}: let it go on, or end it"
                )
            time.sleep(0.001)

    def _lock_unnamed(self) -> None:
        if not self._try_lock(_READER_LOCK):
            pid = self._u64[_PLAIN_READER_PID // 8] or self._u64[_READER_PID // 8]
            raise Busy(f"ring {self._path!r} already has a reader ({_describe_process(pid)})")

    def _lock_slot(self, slot: int) -> None:
        if not self._try_lock(_FIRST_SLOT_LOCK + slot):
            holder = _describe_process(self._u64[self._word(slot, _SLOT_PID)])
            raise Busy(f"reader {self._name(slot)} of ring {self._path!r} is in use ({holder})")

    def _map(self) -> None:
        file_size = os.fstat(self._lock_file.fileno()).st_size
        if file_size < _SMALLEST_RING or os.pread(self._lock_file.fileno(), 8, 0) != b"RDMORING":
            raise Damaged(f"{self._path!r} is damaged, or is not an rdmo ring")
        with open(self._path, "r+b", buffering=0, opener=_open_at_once) as file:
            if not os.path.sameopenfile(file.fileno(), self._lock_file.fileno()):
                raise _dropped("ring", self._path)
            self._whole = whole = memoryview(mmap.mmap(file.fileno(), file_size))
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(whole))
        self._bytes = whole.toreadonly()
        self._u64 = _words(whole)
        self._u32 = whole[:_DATA].cast("I")
        self._views += [whole, self._bytes, self._u64, self._u32]
        version = self._u32[_VERSION // 4]
        if version not in (1, 2):
            raise Unsupported(f"{self._path!r} has ring format {version}, and rdmo.py reads versions 1 and 2")
        self._size = file_size if version == 1 else self._u64[_SIZE // 8]
        self._capacity = (self._size - _DATA) & -16
        if not _SMALLEST_RING <= self._size <= file_size or self._u64[_CAPACITY // 8] != self._capacity:
            raise self._damage("it has the capacity of another ring")

    def _damage(self, fault: str) -> Damaged:
        return Damaged(f"ring {self._path!r} is damaged: {fault}; drop it, and make it again")

    def _force(self, offset: int, length: int) -> None:
        cast(mmap.mmap, self._bytes.obj).flush(offset, length)

    def _store_forced(self, offset: int, value: int) -> None:
        self._u64[offset // 8] = value
        self._force(0, _DATA)

    def _may_have_table(self) -> bool:
        return self._u32[_VERSION // 4] == 2

    def _table_offset(self) -> int:
        return -(-self._size // _TABLE_ALIGNMENT) * _TABLE_ALIGNMENT

    def _is_head_marked(self) -> bool:
        return self._u64[_HEAD // 8] % 8 == _NAMED

    def _ring_head(self) -> int:
        word = self._u64[_HEAD // 8]
        return word - _NAMED if word % 8 == _NAMED else word

    def _word(self, slot: int, offset: int) -> int:
        """The index in _u64 of a word of a slot."""
        return (self._table + _FIRST_SLOT + slot * _SLOT_BYTES + offset) // 8

    def _name_bytes(self, slot: int) -> slice:
        start = 8 * self._word(slot, _SLOT_NAME)
        return slice(start, start + _MAX_NAME)

    def _name(self, slot: int) -> str:
        return bytes(self._bytes[self._name_bytes(slot)]).partition(b"\0")[0].decode("latin-1")

    def _slots(self) -> list[int]:
        in_use = self._u64[(self._table + _IN_USE) // 8] if self._table else 0
        return [slot for slot in range(in_use.bit_length()) if in_use >> slot & 1]

    def _find(self, name: str) -> int | None:
        return next((slot for slot in self._slots() if self._name(slot) == name), None)

    def _stored_position(self, slot: int) -> int:
        """After power loss the head may be newer than the table, and then the head counts."""
        head, stored = self._ring_head(), self._u64[self._word(slot, _SLOT_POSITION)]
        return stored if stored % 8 else max(stored, head)

    def _lowest(self, slots: list[int]) -> int:
        """A new or damaged position counts as 0."""
        positions = (self._u64[self._word(slot, _SLOT_POSITION)] for slot in slots)
        return min((0 if position % 8 or position >= 2**63 else position for position in positions), default=2**64)

    def _store_fenced(self, index: int, value: int) -> None:
        """Stores a word that only this process may change, before any later load."""
        _compare_and_swap()(self._address + 8 * index, self._u64[index], value)

    def _reclaim(self, limit: int) -> None:
        """Raises the head to the named readers' lowest position, unless that is beyond the limit."""
        while True:
            placements = self._u64[(self._table + _PLACEMENTS) // 8]
            lowest = self._lowest(self._slots())
            word = self._u64[_HEAD // 8]
            if not word < lowest <= limit:
                return
            # Returns the bytes below the head to the worker, which acquires the head before it writes there.
            if (
                placements == self._u64[(self._table + _PLACEMENTS) // 8]
                and _compare_and_swap()(self._address + _HEAD, word, lowest | _NAMED) == word
            ):
                return

    def _recover_table(self) -> None:
        offset = self._table_offset()
        table = self._bytes[offset:offset + _TABLE_BYTES].tobytes()
        self._table = offset if len(table) == _TABLE_BYTES and table.startswith(_TABLE_START) else 0
        if not all(_NAME.fullmatch(self._name(slot)) for slot in self._slots()):
            self._table = 0
        if self._table or not self._is_head_marked():
            self._settle()

    def _has_lost_table(self) -> bool:
        return not self._table and self._may_have_table()

    def _require_sound_table(self) -> None:
        if self._has_lost_table():
            raise Damaged(
                f"ring {self._path!r} has lost its table of named readers, or the table is damaged: drop a reader of "
                "any name, which clears the table and keeps the records, and create each reader again"
            )

    def _settle(self) -> None:
        """Places new readers and reclaims space, or removes a table that has no readers."""
        slots = self._slots()
        if not slots:
            self._remove_table()
            return
        for slot in slots:
            wanted = self._u64[self._word(slot, _SLOT_POSITION)]
            if wanted in (_TO_OLDEST, _TO_TAIL):
                # A reader that has not seen the new slot can raise the head at most to the others' lowest position.
                placements = (self._table + _PLACEMENTS) // 8
                self._store_fenced(placements, (self._u64[placements] + 1) % 2**64)
                lowest = self._lowest([other for other in slots if other != slot])
                head, tail = self._ring_head(), self._u64[_TAIL // 8]
                oldest = lowest if head < lowest <= tail else head
                self._store_fenced(self._word(slot, _SLOT_POSITION), tail if wanted == _TO_TAIL else oldest)
                self._force(self._table, _TABLE_BYTES)
        self._reclaim(self._u64[_TAIL // 8])

    def _add_table(self) -> None:
        # With this lock no unnamed reader is attached, and any that comes later finds the marked head.
        self._lock_unnamed()
        head, tail = self._ring_head(), self._u64[_TAIL // 8]
        if not head <= tail < 2**63 or tail - head > self._capacity or (tail | head) % 8:
            raise self._damage(f"its head is {head} and its tail {tail}")
        if self._u64[_PLAIN_READER_PID // 8]:
            # The last reader did not record which positions it was given.
            self._u64[_GIVEN // 8] = tail
            self._u64[_PLAIN_READER_PID // 8] = 0
        self._u64[_SIZE // 8] = self._size
        self._store_forced(_VERSION, _VERSION_2)
        try:
            table = _TABLE_START.ljust(_TABLE_BYTES, b"\0")
            if os.pwrite(self._lock_file.fileno(), table, self._table_offset()) < _TABLE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self._path)
            os.fsync(self._lock_file.fileno())
        except OSError:
            self._remove_table()
            raise
        self._store_forced(_HEAD, head | _NAMED)
        self._map()
        self._table = self._table_offset()

    def _remove_table(self) -> None:
        self._table = 0
        if self._is_head_marked():
            self._store_forced(_HEAD, self._ring_head())
        os.ftruncate(self._lock_file.fileno(), self._size)
        os.fsync(self._lock_file.fileno())
        self._store_forced(_VERSION, 1)

    def _set_in_use(self, slots: list[int]) -> None:
        self._store_fenced((self._table + _IN_USE) // 8, sum(1 << slot for slot in slots))
        self._force(self._table, _TABLE_BYTES)
        self._settle()

    def _create(self, name: str, at_tail: bool) -> bool:
        self._require_sound_table()
        if self._find(name) is not None:
            return False
        _compare_and_swap()  # If this fails, nothing has changed yet.
        if not self._table:
            self._add_table()
        slots = self._slots()
        if len(slots) == _MAX_READERS:
            raise ValueError(f"ring {self._path!r} already has 64 named readers, which is the limit: drop one first")
        slot = min(set(range(_MAX_READERS)).difference(slots))
        self._whole[self._name_bytes(slot)] = name.encode("ascii").ljust(_MAX_NAME, b"\0")
        self._u64[self._word(slot, _SLOT_POSITION)] = _TO_TAIL if at_tail else _TO_OLDEST
        self._u64[self._word(slot, _SLOT_GIVEN)] = self._u64[_GIVEN // 8]
        self._u64[self._word(slot, _SLOT_PID)] = 0
        self._force(self._table, _TABLE_BYTES)
        self._set_in_use(slots + [slot])
        return True

    def _list(self) -> Iterator[Reader]:
        self._require_sound_table()
        for slot in self._slots():
            position, tail = self._stored_position(slot), self._u64[_TAIL // 8]
            if position % 8 or position > tail:
                position = self._ring_head()  # A damaged position stops the head, so its reader counts as the slowest.
            yield Reader(self._name(slot), position, max(tail - position, 0), self._is_locked(_FIRST_SLOT_LOCK + slot))

    def _drop(self, name: str) -> bool:
        if self._has_lost_table():
            if not self._try_lock(_FIRST_SLOT_LOCK, _MAX_READERS):
                raise Busy(f"ring {self._path!r} has a damaged table of named readers, some of which are attached")
            self._remove_table()
            return True
        slot = self._find(name)
        if slot is None:
            return False
        self._lock_slot(slot)
        given = min(self._u64[self._word(slot, _SLOT_GIVEN)], self._u64[_TAIL // 8])
        self._u64[_GIVEN // 8] = max(given, self._u64[_GIVEN // 8])
        self._set_in_use([other for other in self._slots() if other != slot])
        return True

    def _close(self) -> None:
        if not self._lock_file.closed:
            # A child that is just being forked still shares the open file.
            with contextlib.suppress(OSError):
                self._lock(_F_OFD_SETLK, fcntl.F_UNLCK, 0, 0)
        self._lock_file.close()
        while self._views:
            self._views.pop().release()


@contextlib.contextmanager
def _editing(path: str | os.PathLike[str]) -> Iterator[_RingFile]:
    ring = _RingFile(path)
    try:
        yield ring
    finally:
        ring._close()


def create_reader(path: str | os.PathLike[str], name: str, *, at_tail: bool = False) -> bool:
    """Creates a named reader, at the oldest record held or at the tail. Returns False, and keeps it, if it exists.

    Raises Busy if a reader with no name has the ring open, ValueError for a bad name or a 65th reader, and Damaged,
    Unsupported or OSError.
    """
    _require_name(name)
    with _editing(path) as ring:
        return ring._create(name, at_tail)


def list_readers(path: str | os.PathLike[str]) -> list[Reader]:
    """The ring's named readers, by name. Raises Damaged, Unsupported or OSError."""
    with _editing(path) as ring:
        return sorted(ring._list())


def drop_reader(path: str | os.PathLike[str], name: str) -> bool:
    """Drops a named reader, and releases the records that only it needed. The last reader's records stay.

    Returns False if there is no such reader. Raises Busy if the reader is open, ValueError for a bad name, and Damaged,
    Unsupported or OSError.
    """
    _require_name(name)
    with _editing(path) as ring:
        return ring._drop(name)


class Ring(_RingFile):
    """A ring's one reader, or that named reader. It starts just before the oldest record that it has not released.

    One thread uses it at a time, and a forked child cannot read. Opening raises Busy, NeedsName, NoSuchReader, Held,
    Dropped, Damaged, Unsupported, ValueError or OSError.
    """

    def __init__(self, path: str | os.PathLike[str], reader: str | None = None) -> None:
        if reader is not None:
            _require_name(reader)
        self._target = self._given = self._given_at_open = 0
        super().__init__(path)
        try:
            self._become_reader(reader)
            self._lock(_F_OFD_SETLK, fcntl.F_UNLCK, _TABLE_LOCK)
        except BaseException:
            self._close()
            raise

    def _become_reader(self, name: str | None) -> None:
        self._require_sound_table()
        # A container can look like another boot. Check the stamp twice: the worker may have just stopped cleanly.
        if self._has_foreign_stamp() and not self._is_locked(_WRITER_LOCK) and self._has_foreign_stamp():
            raise self._hold()
        self._slot = None if name is None else self._find(name)
        if self._slot is not None:
            self._attach_named(self._slot)
        elif name is None and not self._table:
            self._lock_unnamed()
            self._u64[_READER_PID // 8] = os.getpid()
            self._given_word = _GIVEN // 8
            self._head = self._u64[_HEAD // 8]
        else:
            names = ", ".join(sorted(map(self._name, self._slots()))) or "none"
            if name is None:
                raise NeedsName(f"ring {self._path!r} has named readers ({names}): read as one of them, or drop them")
            raise NoSuchReader(f"ring {self._path!r} has no reader {name} (it has {names}): create_reader makes one")
        self._generation = self._u64[_GENERATION // 8]
        self._position = self._tail = self._head
        self._load_tail()
        if name is None and self._u64[_PLAIN_READER_PID // 8]:
            # The last reader did not record which positions it was given.
            self._give()
            self._u64[_PLAIN_READER_PID // 8] = 0
        self._given = self._given_at_open = self._u64[self._given_word]

    def _attach_named(self, slot: int) -> None:
        _compare_and_swap()  # If this fails, no record has been handled yet.
        self._lock_slot(slot)
        self._u64[self._word(slot, _SLOT_PID)] = os.getpid()
        self._given_word = self._word(slot, _SLOT_GIVEN)
        self._head = self._stored_position(slot)
        if (self._head % 8 or self._head > self._u64[_TAIL // 8]) and not self._u32[_HELD // 4]:
            raise Damaged(
                f"reader {self._name(slot)} of ring {self._path!r} is damaged: its position is {self._head}; if that "
                "remains once a worker runs, drop the reader, and create it again"
            )

    def _has_foreign_stamp(self) -> bool:
        """Whether the ring was being written in another boot or another file."""
        boot, inode = self._u64[_UNFORCED_BOOT // 8], self._u64[_WRITTEN_INODE // 8]
        birth, own_birth = self._u64[_WRITTEN_BIRTH // 8], _birth(self._lock_file.fileno())
        is_own_file = inode == self._watch.opened.st_ino and (birth == own_birth or 0 in (birth, own_birth))
        return (inode != 0 and not is_own_file) or boot not in (0, _boot())

    def _give(self) -> None:
        """Records in the file that the caller may now store any position up to the tail."""
        self._u64[self._given_word] = self._tail
        # If the records would survive power loss, this word must too, or the loss would look like a restore.
        if self._u64[_UNFORCED_BOOT // 8] == 0:
            self._force(self._table, _TABLE_BYTES if self._table else _DATA)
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
            if self._table:
                self._reclaim(self._head)  # A process may have died between freeing space and raising the head.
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
            if self._table and self._u32[_SIGNAL // 4] != word:
                _futex(signal, _FUTEX_WAKE, 2**31 - 1, 0, 0, 0)  # The worker wakes only one of the named readers.

    def _load_tail(self) -> None:
        tail = self._u64[_TAIL // 8]
        target = self._u64[_TARGET // 8]
        if target != self._target:
            if target and self._target:
                raise _dropped("ring", self._path)
            self._target = target
        if self._u32[_HELD // 4]:
            raise self._hold()
        if self._u64[self._given_word] < self._given:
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
        self._head = reached
        if self._slot is None:
            # Returns the bytes below the head to the worker, which acquires the head before it writes there.
            self._u64[_HEAD // 8] = reached
        else:
            # Of two readers that release at once, at least one must see the other's position.
            self._store_fenced(self._word(self._slot, _SLOT_POSITION), reached)
            self._reclaim(reached)
        self._position = max(self._position, reached)

    def close(self) -> None:
        """Lets another reader open the ring. Unreleased records stay. Unmaps once no payload refers to the file."""
        if self._views and not self._is_forked and self._u64[self._given_word] == self._given > self._given_at_open:
            # The reader stopped short of the tail that it recorded as given.
            self._u64[self._given_word] = max(self._position, self._given_at_open)
        self._close()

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
