# SPDX-License-Identifier: Apache-2.0
"""A ring's file, its locks and its table of named readers."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import mmap
import os
import time
import weakref
from typing import Iterator, NamedTuple, cast

from ._checks import NAME
from ._errors import Busy, Damaged, Unsupported
from ._layout import (
    CAPACITY, DATA, FIRST_SLOT, FIRST_SLOT_LOCK, GIVEN, HEAD, IN_USE, MAX_NAME, MAX_READERS, NAMED, PLACEMENTS,
    PLAIN_READER_PID, READER_LOCK, READER_PID, SIZE, SLOT_BYTES, SLOT_GIVEN, SLOT_NAME, SLOT_PID, SLOT_POSITION,
    SMALLEST_RING, TABLE_ALIGNMENT, TABLE_BYTES, TABLE_LOCK, TABLE_START, TAIL, TO_OLDEST, TO_TAIL, VERSION, VERSION_2,
)
from ._linux import (
    FLOCK, F_OFD_GETLK, F_OFD_SETLK, compare_and_swap, describe_process, open_at_once, require_sound_machine, words,
)
from ._watch import Watch, dropped_error

_TABLE_PATIENCE_SECONDS = 10
_RING_WATCH_SECONDS = 0.1


class Reader(NamedTuple):
    """A named reader, as list_readers found it."""

    name: str
    position: int  # up to which the reader has released records
    lag_bytes: int  # from there to the tail
    is_attached: bool  # whether a process has the reader open


_open_rings: weakref.WeakSet[RingFile] = weakref.WeakSet()


def _leave_rings_to_parent() -> None:
    for ring in _open_rings:
        ring._is_forked = True
        ring._lock_file.close()


os.register_at_fork(after_in_child=_leave_rings_to_parent)


class RingFile:
    """A mapped ring and its table of named readers. Opening takes the lock under which readers are opened, created and
    dropped, and finishes or undoes what a process that died with that lock has left.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        require_sound_machine()
        self._path = os.fspath(path)
        self._is_forked = False
        self._table = 0  # its offset in the file, if the ring has a sound table
        self._views: list[memoryview] = []
        # A lock lasts as long as any descriptor or mapping of its open file, so the lock file is never mapped.
        self._lock_file = open(self._path, "r+b", buffering=0, opener=open_at_once)
        _open_rings.add(self)
        try:
            self._lock_table()
            self._watch = Watch(self._path, self._lock_file.fileno(), _RING_WATCH_SECONDS)
            self._map()
            if self._may_have_table():
                self._recover_table()
        except BaseException:
            self._close()
            raise

    def _lock(self, command: int, kind: int, byte: int, count: int = 1) -> int:
        """Returns the kind of lock that the kernel answers with."""
        answer = fcntl.fcntl(self._lock_file, command, FLOCK.pack(kind, os.SEEK_SET, byte, count, 0))
        return int(FLOCK.unpack(answer)[0])

    def _try_lock(self, byte: int, count: int = 1) -> bool:
        try:
            self._lock(F_OFD_SETLK, fcntl.F_WRLCK, byte, count)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _is_locked(self, byte: int) -> bool:
        return self._lock(F_OFD_GETLK, fcntl.F_WRLCK, byte) != fcntl.F_UNLCK

    def _lock_table(self) -> None:
        deadline = time.monotonic() + _TABLE_PATIENCE_SECONDS
        while not self._try_lock(TABLE_LOCK):
            if time.monotonic() > deadline:
                raise Busy(
                    "another process has stopped in the middle of opening, creating or dropping a reader of ring "
                    f"{self._path!r}: let it go on, or end it"
                )
            time.sleep(0.001)

    def _lock_unnamed(self) -> None:
        if not self._try_lock(READER_LOCK):
            pid = self._u64[PLAIN_READER_PID // 8] or self._u64[READER_PID // 8]
            raise Busy(f"ring {self._path!r} already has a reader ({describe_process(pid)})")

    def _lock_slot(self, slot: int) -> None:
        if not self._try_lock(FIRST_SLOT_LOCK + slot):
            holder = describe_process(self._u64[self._word(slot, SLOT_PID)])
            raise Busy(f"reader {self._name(slot)} of ring {self._path!r} is in use ({holder})")

    def _map(self) -> None:
        file_size = os.fstat(self._lock_file.fileno()).st_size
        if file_size < SMALLEST_RING or os.pread(self._lock_file.fileno(), 8, 0) != b"RDMORING":
            raise Damaged(f"{self._path!r} is damaged, or is not an rdmo ring")
        with open(self._path, "r+b", buffering=0, opener=open_at_once) as file:
            if not os.path.sameopenfile(file.fileno(), self._lock_file.fileno()):
                raise dropped_error("ring", self._path)
            self._whole = whole = memoryview(mmap.mmap(file.fileno(), file_size))
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(whole))
        self._bytes = whole.toreadonly()
        self._u64 = words(whole)
        self._u32 = whole[:DATA].cast("I")
        self._views += [whole, self._bytes, self._u64, self._u32]
        version = self._u32[VERSION // 4]
        if version not in (1, 2):
            raise Unsupported(f"{self._path!r} has ring format {version}, and this package reads versions 1 and 2")
        self._size = file_size if version == 1 else self._u64[SIZE // 8]
        self._capacity = (self._size - DATA) & -16
        if not SMALLEST_RING <= self._size <= file_size or self._u64[CAPACITY // 8] != self._capacity:
            raise self._damage("it has the capacity of another ring")

    def _damage(self, fault: str) -> Damaged:
        return Damaged(f"ring {self._path!r} is damaged: {fault}; drop it, and make it again")

    def _force(self, offset: int, length: int) -> None:
        cast(mmap.mmap, self._bytes.obj).flush(offset, length)

    def _store_forced(self, offset: int, value: int) -> None:
        self._u64[offset // 8] = value
        self._force(0, DATA)

    def _may_have_table(self) -> bool:
        return self._u32[VERSION // 4] == 2

    def _table_offset(self) -> int:
        return -(-self._size // TABLE_ALIGNMENT) * TABLE_ALIGNMENT

    def _is_head_marked(self) -> bool:
        return self._u64[HEAD // 8] % 8 == NAMED

    def _ring_head(self) -> int:
        word = self._u64[HEAD // 8]
        return word - NAMED if word % 8 == NAMED else word

    def _word(self, slot: int, offset: int) -> int:
        """The index in _u64 of a word of a slot."""
        return (self._table + FIRST_SLOT + slot * SLOT_BYTES + offset) // 8

    def _name_bytes(self, slot: int) -> slice:
        start = 8 * self._word(slot, SLOT_NAME)
        return slice(start, start + MAX_NAME)

    def _name(self, slot: int) -> str:
        return bytes(self._bytes[self._name_bytes(slot)]).partition(b"\0")[0].decode("latin-1")

    def _slots(self) -> list[int]:
        in_use = self._u64[(self._table + IN_USE) // 8] if self._table else 0
        return [slot for slot in range(in_use.bit_length()) if in_use >> slot & 1]

    def _find(self, name: str) -> int | None:
        return next((slot for slot in self._slots() if self._name(slot) == name), None)

    def _stored_position(self, slot: int) -> int:
        """After power loss the head may be newer than the table, and then the head counts."""
        head, stored = self._ring_head(), self._u64[self._word(slot, SLOT_POSITION)]
        return stored if stored % 8 else max(stored, head)

    def _lowest(self, slots: list[int]) -> int:
        """A new or damaged position counts as 0."""
        positions = (self._u64[self._word(slot, SLOT_POSITION)] for slot in slots)
        return min((0 if position % 8 or position >= 2**63 else position for position in positions), default=2**64)

    def _store_fenced(self, index: int, value: int) -> None:
        """Stores a word that only this process may change, before any later load."""
        compare_and_swap()(self._address + 8 * index, self._u64[index], value)

    def _reclaim(self, limit: int) -> None:
        """Raises the head to the named readers' lowest position, unless that is beyond the limit."""
        while True:
            placements = self._u64[(self._table + PLACEMENTS) // 8]
            lowest = self._lowest(self._slots())
            word = self._u64[HEAD // 8]
            if not word < lowest <= limit:
                return
            # Returns the bytes below the head to the worker, which acquires the head before it writes there.
            if (
                placements == self._u64[(self._table + PLACEMENTS) // 8]
                and compare_and_swap()(self._address + HEAD, word, lowest | NAMED) == word
            ):
                return

    def _recover_table(self) -> None:
        offset = self._table_offset()
        table = self._bytes[offset:offset + TABLE_BYTES].tobytes()
        self._table = offset if len(table) == TABLE_BYTES and table.startswith(TABLE_START) else 0
        if not all(NAME.fullmatch(self._name(slot)) for slot in self._slots()):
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
            wanted = self._u64[self._word(slot, SLOT_POSITION)]
            if wanted in (TO_OLDEST, TO_TAIL):
                # A reader that has not seen the new slot can raise the head at most to the others' lowest position.
                placements = (self._table + PLACEMENTS) // 8
                self._store_fenced(placements, (self._u64[placements] + 1) % 2**64)
                lowest = self._lowest([other for other in slots if other != slot])
                head, tail = self._ring_head(), self._u64[TAIL // 8]
                oldest = lowest if head < lowest <= tail else head
                self._store_fenced(self._word(slot, SLOT_POSITION), tail if wanted == TO_TAIL else oldest)
                self._force(self._table, TABLE_BYTES)
        self._reclaim(self._u64[TAIL // 8])

    def _add_table(self) -> None:
        # With this lock no unnamed reader is attached, and any that comes later finds the marked head.
        self._lock_unnamed()
        head, tail = self._ring_head(), self._u64[TAIL // 8]
        if not head <= tail < 2**63 or tail - head > self._capacity or (tail | head) % 8:
            raise self._damage(f"its head is {head} and its tail {tail}")
        if self._u64[PLAIN_READER_PID // 8]:
            # The last reader did not record which positions it was given.
            self._u64[GIVEN // 8] = tail
            self._u64[PLAIN_READER_PID // 8] = 0
        self._u64[SIZE // 8] = self._size
        self._store_forced(VERSION, VERSION_2)
        try:
            table = TABLE_START.ljust(TABLE_BYTES, b"\0")
            if os.pwrite(self._lock_file.fileno(), table, self._table_offset()) < TABLE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self._path)
            os.fsync(self._lock_file.fileno())
        except OSError:
            self._remove_table()
            raise
        self._store_forced(HEAD, head | NAMED)
        self._map()
        self._table = self._table_offset()

    def _remove_table(self) -> None:
        self._table = 0
        if self._is_head_marked():
            self._store_forced(HEAD, self._ring_head())
        os.ftruncate(self._lock_file.fileno(), self._size)
        os.fsync(self._lock_file.fileno())
        self._store_forced(VERSION, 1)

    def _set_in_use(self, slots: list[int]) -> None:
        self._store_fenced((self._table + IN_USE) // 8, sum(1 << slot for slot in slots))
        self._force(self._table, TABLE_BYTES)
        self._settle()

    def _create(self, name: str, at_tail: bool) -> bool:
        self._require_sound_table()
        if self._find(name) is not None:
            return False
        compare_and_swap()  # If this fails, nothing has changed yet.
        if not self._table:
            self._add_table()
        slots = self._slots()
        if len(slots) == MAX_READERS:
            raise ValueError(f"ring {self._path!r} already has 64 named readers, which is the limit: drop one first")
        slot = min(set(range(MAX_READERS)).difference(slots))
        self._whole[self._name_bytes(slot)] = name.encode("ascii").ljust(MAX_NAME, b"\0")
        self._u64[self._word(slot, SLOT_POSITION)] = TO_TAIL if at_tail else TO_OLDEST
        self._u64[self._word(slot, SLOT_GIVEN)] = self._u64[GIVEN // 8]
        self._u64[self._word(slot, SLOT_PID)] = 0
        self._force(self._table, TABLE_BYTES)
        self._set_in_use(slots + [slot])
        return True

    def _list(self) -> Iterator[Reader]:
        self._require_sound_table()
        for slot in self._slots():
            position, tail = self._stored_position(slot), self._u64[TAIL // 8]
            if position % 8 or position > tail:
                position = self._ring_head()  # A damaged position stops the head, so its reader counts as the slowest.
            yield Reader(self._name(slot), position, max(tail - position, 0), self._is_locked(FIRST_SLOT_LOCK + slot))

    def _drop(self, name: str) -> bool:
        if self._has_lost_table():
            if not self._try_lock(FIRST_SLOT_LOCK, MAX_READERS):
                raise Busy(f"ring {self._path!r} has a damaged table of named readers, some of which are attached")
            self._remove_table()
            return True
        slot = self._find(name)
        if slot is None:
            return False
        self._lock_slot(slot)
        given = min(self._u64[self._word(slot, SLOT_GIVEN)], self._u64[TAIL // 8])
        self._u64[GIVEN // 8] = max(given, self._u64[GIVEN // 8])
        self._set_in_use([other for other in self._slots() if other != slot])
        return True

    def _close(self) -> None:
        if not self._lock_file.closed:
            # A child that is just being forked still shares the open file.
            with contextlib.suppress(OSError):
                self._lock(F_OFD_SETLK, fcntl.F_UNLCK, 0, 0)
        self._lock_file.close()
        while self._views:
            self._views.pop().release()
