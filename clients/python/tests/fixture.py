"""The tests need a worker: WORKER_SOCKET is the path that it was given as --resp unix:PATH."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import tempfile
import threading
import unittest
import uuid
from typing import Callable

import rdmo

SOCKET = os.environ["WORKER_SOCKET"]
ADDRESS = f"unix:{SOCKET}"


class Fixture(unittest.TestCase):
    """A new target with a ring and two plain regions, and a writer."""

    def setUp(self) -> None:
        self.target = self.connect(ADDRESS, f"t{uuid.uuid4().hex}")
        self.target.create_ring("events", 1 << 20)
        self.target.create("words", 4096)
        self.target.create("log", 4096)
        self.out = self.writer(self.target, "sensor")

    def connect(self, address: str, target: str, timeout: float = 60) -> rdmo.Target:
        connected = rdmo.connect(address, target, timeout=timeout)
        self.addCleanup(connected.close)
        return connected

    def writer(self, target: rdmo.Target, name: str) -> rdmo.Writer:
        opened = target.writer(name)
        self.addCleanup(opened.close)
        return opened

    def through_relay(self) -> tuple[Relay, rdmo.Writer]:
        relay = Relay()
        self.addCleanup(relay.close)
        return relay, self.writer(self.connect(relay.address, self.target.name), "relayed")

    def records(self) -> list[bytes]:
        """Drains the ring, through its file."""
        found = []
        with self.target.ring("events") as ring:
            while record := ring.next():
                found.append(bytes(record.payload))
            ring.release()
        return found


class Relay:
    """Passes connections on to the worker, one at a time, with the faults that a test sets."""

    def __init__(self) -> None:
        self.cuts: list[int] = []  # each ends a connection after that many more bytes of replies
        self.drops_requests = False
        self.drops_replies = False
        self.rewrite: Callable[[bytes], bytes] = lambda requests: requests
        self.on_reply: Callable[[], None] = lambda: None
        self._directory = tempfile.TemporaryDirectory()
        self.address = f"unix:{self._directory.name}/relay"
        self._port = socket.socket(socket.AF_UNIX)
        self._port.bind(self.address[len("unix:"):])
        self._port.listen()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                with self._port.accept()[0] as client, socket.socket(socket.AF_UNIX) as worker:
                    worker.connect(SOCKET)
                    with contextlib.suppress(ConnectionError):
                        while self._pass(client, worker):
                            pass

    def _pass(self, client: socket.socket, worker: socket.socket) -> bool:
        source = select.select([worker, client], [], [])[0][0]
        data: bytes = source.recv(1 << 16)
        if source is client:
            if self.drops_requests and b"RDMO." in data:
                return False
            worker.sendall(self.rewrite(data))
            return bool(data)
        return self._pass_reply(client, data)

    def _pass_reply(self, client: socket.socket, data: bytes) -> bool:
        # A client's greeting has no reply that ends with an integer.
        if data.rstrip().rpartition(b"\n")[2].startswith(b":"):
            self.on_reply()
            if self.drops_replies:
                return False
        if self.cuts:
            if self.cuts[0] < len(data):
                client.sendall(data[:self.cuts.pop(0)])
                return False
            self.cuts[0] -= len(data)
        client.sendall(data)
        return bool(data)

    def close(self) -> None:
        self._port.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._port.close()
        self._directory.cleanup()
