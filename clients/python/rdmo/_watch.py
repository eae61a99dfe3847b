# SPDX-License-Identifier: Apache-2.0
"""Notices that a mapped region has gone."""

from __future__ import annotations

import os
import time

from ._errors import Dropped


def dropped_error(kind: str, path: str) -> Dropped:
    return Dropped(f"{kind} {path!r} has been dropped, or its file was removed, moved or replaced")


class Watch:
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
