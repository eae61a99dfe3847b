# SPDX-License-Identifier: Apache-2.0
"""A target, as a worker's --resp port serves it."""

from __future__ import annotations

import operator
import os
import time
from typing import Any, NamedTuple

from ._checks import require_name, require_timeout
from ._connection import Connection, File, Settings, Tls
from ._errors import Rejected, Unsupported
from ._region import Region, Row
from ._ring import Ring
from ._writer import Writer


class RegionInfo(NamedTuple):
    name: str
    size: int
    is_ring: bool
    generation: int
    path: str | None  # of the region's file, as the worker sees it


class RemoteRecord(NamedTuple):
    """A copy of a ring's record."""

    position: int
    endpoint: str
    payload: bytes


def connect(
    address: str, target: str = "default", *,
    token: str | None = None, timeout: float = 30,
    tls_ca: File | None = None, tls_cert: File | None = None, tls_key: File | None = None,
) -> Target:
    """A target of the worker whose --resp is that address, HOST:PORT or unix:PATH. The first call connects.

    A call that cannot reach the worker, or that finds it unavailable, tries again for that many seconds. TLS is used
    off loopback, and on it if a PEM file is given: the certificates to trust, or this client's own and its key.
    """
    require_name(target, "target")
    return Target(Settings(address, token, Tls(tls_ca, tls_cert, tls_key), timeout), target)


class Target:
    """From connect. Any number of threads may call it at once, and so may a forked child."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self._settings = settings
        # A list's pop and append are atomic, so there is no lock for a fork to leave held.
        self._idle: list[Connection] = []

    def writer(self, name: str) -> Writer:
        """Opens the endpoint of that name, after its last request. Give each process a name of its own."""
        return Writer(self._settings, self._qualify(name, "endpoint"))

    def create(self, region: str, size: int) -> None:
        """Makes a plain region of zeros, and the target, unless they exist."""
        self._call("RDMO.CREATE", self._qualify(region), operator.index(size))

    def create_ring(self, ring: str, size: int) -> None:
        """Makes a ring, and the target, unless they exist."""
        self._call("RDMO.CREATE", self._qualify(ring), operator.index(size), "--ring")

    def regions(self) -> list[RegionInfo]:
        return [
            RegionInfo(name.decode(), size, kind == b"ring", generation, path and os.fsdecode(path))
            for name, size, kind, generation, path in self._call("RDMO.REGIONS", self.name)
        ]

    def region(self, name: str) -> Region:
        """Maps a plain region. This process must see its file under the worker's path."""
        path = self._path(name, is_ring=False)
        # After power loss the file may lack its latest writes, and a read waits until the worker has made them again.
        self.read(name, 0, 0)
        return Region(path)

    def ring(self, name: str, reader: str | None = None) -> Ring:
        """Maps a ring, as its one reader or as that named reader. It needs the file, as region does."""
        return Ring(self._path(name, is_ring=True), reader)

    def read(self, region: str, offset: int, length: int) -> bytes:
        """A copy of a range, through the worker."""
        return bytes(self._call("RDMO.READ", self._qualify(region), operator.index(offset), operator.index(length)))

    def counter(self, region: str, offset: int) -> int:
        """A signed 64-bit word, through the worker."""
        return int(self._call("RDMO.COUNTER", self._qualify(region), operator.index(offset)))

    def read_row(self, guards: str, guard_offset: int, table: str, row_offset: int, length: int) -> Row:
        """A row as it was between two scatters under that guard, through the worker."""
        require_name(table, "region")
        version, data = self._call(
            "RDMO.ROW", self._qualify(guards), operator.index(guard_offset),
            table, operator.index(row_offset), operator.index(length),
        )
        return Row(data, version)

    def create_reader(self, ring: str, reader: str, *, at_tail: bool = False) -> None:
        """Gives a ring a named reader, unless it has one of that name."""
        require_name(reader, "reader")
        self._call("RDMO.READER", self._qualify(ring), reader, *["--at-tail"] * at_tail)

    def next(
        self, ring: str, reader: str, *, after: int | None = None, count: int = 1024, timeout: float = 0
    ) -> list[RemoteRecord]:
        """A named reader's records after that position, or after the last one released, through the worker.

        Waits up to that many seconds for the first record, and returns an empty list if none came.
        """
        require_name(reader, "reader")
        require_timeout(timeout)
        start: str | int = "-" if after is None else operator.index(after)
        deadline = time.monotonic() + timeout
        while True:
            # A longer wait would be taken for a dead connection.
            wait = min(max(deadline - time.monotonic(), 0), self._settings.silence / 2, 10)
            found = self._call("RDMO.NEXT", self._qualify(ring), reader, start, operator.index(count), int(wait * 1000))
            if found or time.monotonic() >= deadline:
                return [RemoteRecord(position, endpoint.decode(), payload) for position, endpoint, payload in found]

    def release(self, ring: str, reader: str, position: int) -> None:
        """Releases a named reader's records up to that position, through the worker."""
        require_name(reader, "reader")
        self._call("RDMO.RELEASE", self._qualify(ring), reader, operator.index(position))

    def close(self) -> None:
        """Closes the idle connections. Writers, regions and rings stay open."""
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def __enter__(self) -> Target:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _qualify(self, name: str, kind: str = "region") -> str:
        require_name(name, kind)
        return f"{self.name}/{name}"

    def _path(self, name: str, is_ring: bool) -> str:
        region = self._qualify(name)
        # On another host, the same path may lead to another worker's file.
        if not self._settings.is_local:
            raise Unsupported(f"{region} is on another host, so it cannot be mapped: use read, read_row or next")
        found = {each.name: each for each in self.regions()}.get(name)
        if found is None:
            raise Rejected(f"UNKNOWN_REGION there is no region {region}: create it first", "UNKNOWN_REGION")
        if found.is_ring != is_ring:
            raise Rejected(f"WRONG_KIND open {region} with {'ring' if found.is_ring else 'region'}()", "WRONG_KIND")
        if found.path is None:
            raise Unsupported(f"{region} has no file that this client may map: use read, read_row or next")
        return found.path

    def _call(self, *words: str | int) -> Any:
        connection = self._borrow()
        try:
            return connection.call(*words)
        finally:
            self._idle.append(connection)

    def _borrow(self) -> Connection:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return Connection(self._settings)
            if connection.pid == os.getpid():
                return connection
            connection.close()
