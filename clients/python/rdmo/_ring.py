# SPDX-License-Identifier: Apache-2.0
"""Consumes a ring in place."""

from __future__ import annotations

import ctypes
import fcntl
import os
import time
from typing import NamedTuple

from ._checks import require_name, require_timeout
from ._errors import Damaged, Forked, Held, NeedsName, NoSuchReader, Restored
from ._layout import (
    DATA, DROPPED, FRAME_BYTES, GENERATION, GIVEN, HEAD, HELD, LENGTH_BITS, PLAIN_READER_PID, READER_PID, SIGNAL, SKIP,
    SLEEPER, SLOT_GIVEN, SLOT_PID, SLOT_POSITION, TABLE_BYTES, TABLE_LOCK, TAIL, TARGET, UNFORCED_BOOT, WRITER_LOCK,
    WRITTEN_BIRTH, WRITTEN_INODE,
)
from ._linux import (
    FUTEX_OP_OR, FUTEX_WAIT, FUTEX_WAKE, FUTEX_WAKE_OP, F_OFD_SETLK, birth_nanos, boot_id, compare_and_swap, futex,
)
from ._ring_file import RingFile
from ._watch import dropped_error

# A worker can die between moving the tail and signalling.
_LONGEST_SLEEP_SECONDS = 0.1


class Record(NamedTuple):
    """A record in place. Use the read-only payload only until the record is released; bytes(payload) copies it."""

    payload: memoryview
    endpoint: int  # the id of the endpoint that pushed the record
    position: int  # where the record ends, in bytes since the ring was created


class Ring(RingFile):
    """A ring's one reader, or that named reader. It starts just before the oldest record that it has not released.

    One thread uses it at a time, and a forked child cannot read. Opening raises Busy, NeedsName, NoSuchReader, Held,
    Dropped, Damaged, Unsupported, ValueError or OSError.
    """

    def __init__(self, path: str | os.PathLike[str], reader: str | None = None) -> None:
        if reader is not None:
            require_name(reader, "reader")
        self._target = self._given = self._given_at_open = 0
        super().__init__(path)
        try:
            self._become_reader(reader)
            self._lock(F_OFD_SETLK, fcntl.F_UNLCK, TABLE_LOCK)
        except BaseException:
            self._close()
            raise

    def _become_reader(self, name: str | None) -> None:
        self._require_sound_table()
        # A container can look like another boot. Check the stamp twice: the worker may have just stopped cleanly.
        if self._has_foreign_stamp() and not self._is_locked(WRITER_LOCK) and self._has_foreign_stamp():
            raise self._hold()
        self._slot = None if name is None else self._find(name)
        if self._slot is not None:
            self._attach_named(self._slot)
        elif name is None and not self._table:
            self._lock_unnamed()
            self._u64[READER_PID // 8] = os.getpid()
            self._given_word = GIVEN // 8
            self._head = self._u64[HEAD // 8]
        else:
            names = ", ".join(sorted(map(self._name, self._slots()))) or "none"
            if name is None:
                raise NeedsName(f"ring {self._path!r} has named readers ({names}): read as one of them, or drop them")
            raise NoSuchReader(f"ring {self._path!r} has no reader {name} (it has {names}): create_reader makes one")
        self._generation = self._u64[GENERATION // 8]
        self._position = self._tail = self._head
        self._load_tail()
        if name is None and self._u64[PLAIN_READER_PID // 8]:
            # The last reader did not record which positions it was given.
            self._give()
            self._u64[PLAIN_READER_PID // 8] = 0
        self._given = self._given_at_open = self._u64[self._given_word]

    def _attach_named(self, slot: int) -> None:
        compare_and_swap()  # If this fails, no record has been handled yet.
        self._lock_slot(slot)
        self._u64[self._word(slot, SLOT_PID)] = os.getpid()
        self._given_word = self._word(slot, SLOT_GIVEN)
        self._head = self._stored_position(slot)
        if (self._head % 8 or self._head > self._u64[TAIL // 8]) and not self._u32[HELD // 4]:
            raise Damaged(
                f"reader {self._name(slot)} of ring {self._path!r} is damaged: its position is {self._head}; if that "
                "remains once a worker runs, drop the reader, and create it again"
            )

    def _has_foreign_stamp(self) -> bool:
        """Whether the ring was being written in another boot or another file."""
        boot, inode = self._u64[UNFORCED_BOOT // 8], self._u64[WRITTEN_INODE // 8]
        birth, own_birth = self._u64[WRITTEN_BIRTH // 8], birth_nanos(self._lock_file.fileno())
        is_own_file = inode == self._watch.opened.st_ino and (birth == own_birth or 0 in (birth, own_birth))
        return (inode != 0 and not is_own_file) or boot not in (0, boot_id())

    def _give(self) -> None:
        """Records in the file that the caller may now store any position up to the tail."""
        self._u64[self._given_word] = self._tail
        # If the records would survive power loss, this word must too, or the loss would look like a restore.
        if self._u64[UNFORCED_BOOT // 8] == 0:
            self._force(self._table, TABLE_BYTES if self._table else DATA)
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
        require_timeout(timeout)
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
                raise dropped_error("ring", self._path)
        if record.position > self._given:
            self._give()
        self._position = record.position
        return record

    def _is_dropped(self) -> bool:
        return self._u32[DROPPED // 4] != 0 or self._u64[GENERATION // 8] != self._generation

    def _sleep(self, seconds: float) -> None:
        signal = self._address + SIGNAL
        # The kernel does the atomic OR, which is also a full fence: either the worker sees the bit, or the check below
        # sees the new tail. The call wakes nobody: no thread sleeps on the magic number, or on a signal that was 0.
        futex(self._address, FUTEX_WAKE_OP, 0, 0, signal, FUTEX_OP_OR << 28 | SLEEPER << 12)
        word = self._u32[SIGNAL // 4]
        # If the bit is clear, the worker has signalled since the OR, and would not signal again.
        if word & SLEEPER and self._u64[TAIL // 8] == self._position and not self._is_dropped():
            timespec = (ctypes.c_long * 2)(0, int(seconds * 1e9))
            futex(signal, FUTEX_WAIT, word, ctypes.addressof(timespec), 0, 0)
            if self._table and self._u32[SIGNAL // 4] != word:
                futex(signal, FUTEX_WAKE, 2**31 - 1, 0, 0, 0)  # The worker wakes only one of the named readers.

    def _load_tail(self) -> None:
        tail = self._u64[TAIL // 8]
        target = self._u64[TARGET // 8]
        if target != self._target:
            if target and self._target:
                raise dropped_error("ring", self._path)
            self._target = target
        if self._u32[HELD // 4]:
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
        frame = self._u64[(DATA + offset) // 8]
        if frame == SKIP:
            start += self._capacity - offset
            offset = 0
            frame = self._u64[DATA // 8]
        endpoint, length = divmod(frame, 1 << LENGTH_BITS)
        size = FRAME_BYTES + ((length + 7) & -8)
        if frame == SKIP or endpoint == 0 or offset + size > self._capacity or start + size > self._tail:
            raise self._damage(f"there is no record at position {position}")
        payload = DATA + offset + FRAME_BYTES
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
            self._u64[HEAD // 8] = reached
        else:
            # Of two readers that release at once, at least one must see the other's position.
            self._store_fenced(self._word(self._slot, SLOT_POSITION), reached)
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
