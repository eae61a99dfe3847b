# SPDX-License-Identifier: Apache-2.0
"""Creates, lists and drops a ring's named readers."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from ._checks import require_name
from ._ring_file import Reader, RingFile


@contextlib.contextmanager
def _editing(path: str | os.PathLike[str]) -> Iterator[RingFile]:
    ring = RingFile(path)
    try:
        yield ring
    finally:
        ring._close()


def create_reader(path: str | os.PathLike[str], name: str, *, at_tail: bool = False) -> bool:
    """Creates a named reader, at the oldest record held or at the tail. Returns False, and keeps it, if it exists.

    Raises Busy if a reader with no name has the ring open, ValueError for a bad name or a 65th reader, and Damaged,
    Unsupported or OSError.
    """
    require_name(name, "reader")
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
    require_name(name, "reader")
    with _editing(path) as ring:
        return ring._drop(name)
