# SPDX-License-Identifier: Apache-2.0
"""What the readers and the writer raise."""

from __future__ import annotations


class Error(Exception):
    """The base of this package's own exceptions."""


class Unsupported(Error):
    """This package cannot read soundly on this machine, or does not know the ring's version."""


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
    """The ring or the writer was opened by the parent of this process."""


class Rejected(Error):
    """The request is wrong, and was not enqueued. The status says why, as in OUT_OF_BOUNDS."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


class Unavailable(Error):
    """The call could not be carried out, and its request was not enqueued. The same call may succeed later."""


class Pending(Error):
    """A wait for a flush or a result timed out. The requests are enqueued and will run, so do not repeat them."""


class Refused(Error):
    """The worker refused that many requests, which changed no byte. The status and the number are the first one's."""

    def __init__(self, message: str, status: str = "", number: int = 0, count: int = 1) -> None:
        super().__init__(message)
        self.status = status
        self.number = number
        self.count = count


class UnknownOutcome(Error):
    """The requests up to that number may or may not be enqueued. Do not repeat them.

    The writer keeps them, and sends them again under the same numbers at the start of its next call.
    """

    def __init__(self, message: str, number: int = 0) -> None:
        super().__init__(message)
        self.number = number
