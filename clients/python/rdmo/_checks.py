# SPDX-License-Identifier: Apache-2.0
"""Checks of arguments."""

from __future__ import annotations

import re

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,63}")


def require_timeout(timeout: float) -> None:
    if not timeout >= 0:
        raise ValueError(f"a timeout is 0 or more seconds, not {timeout}")


def require_name(name: str, kind: str) -> None:
    if not NAME.fullmatch(name):
        raise ValueError(
            f"{name[:80]!r} is not a valid {kind} name: use 1 to 64 characters from A-Z a-z 0-9 . _ - and start with "
            "neither . nor -"
        )
