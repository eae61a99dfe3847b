# SPDX-License-Identifier: Apache-2.0
"""One connection to a worker's --resp port, over redis-py. No other module sees redis-py."""

from __future__ import annotations

import ipaddress
import math
import os
import random
import re
import socket
import time
from typing import Any, Callable, NamedTuple, Sequence, TypeVar, Union

from ._errors import Error, Pending, Refused, Rejected, Unavailable, UnknownOutcome

T = TypeVar("T")
File = Union[str, "os.PathLike[str]"]

_HOST_AND_PORT = re.compile(r"(?:\[([^\]]+)\]|([^:/\s]+)):([0-9]{1,5})")
_FIRST_PAUSE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.25
_RECEIVE_BYTES = 1 << 16
_ERRORS: dict[str, type[Error]] = {"UNAVAILABLE": Unavailable, "PENDING": Pending, "UNKNOWN": UnknownOutcome}


class Lost(Unavailable):
    """A connection could not be made, broke or went silent."""


class Silent(Lost):
    """The worker took a connection, and did not answer in time."""


class Tls(NamedTuple):
    ca: File | None
    cert: File | None
    key: File | None


class Settings:
    """How to reach a worker."""

    def __init__(self, address: str, token: str | None, tls: Tls, timeout: float) -> None:
        if not 0 < timeout < math.inf:
            raise ValueError(f"a timeout is a finite number of seconds above 0, not {timeout}")
        self.address = address
        self.timeout = timeout
        # A connection that has died without a word must leave time to try another. By default this still outlasts
        # the 10 s after which the worker says what it is waiting for.
        self.silence = timeout / 2
        self._options: dict[str, Any] = {"password": token and token.strip(), "socket_timeout": self.silence}
        if address.startswith("unix:") and len(address) > len("unix:"):
            self.is_local = True
            # A later change of directory must not lead a resend to another worker.
            self._options["path"] = os.path.abspath(address[len("unix:"):])
            return
        parts = _HOST_AND_PORT.fullmatch(address)
        if not parts or not 0 < int(parts[3]) < 65536:
            raise ValueError("an address is HOST:PORT or unix:PATH, as given to rdmo worker --resp")
        host = parts[1] or parts[2]
        self.is_local = _is_loopback(host)
        self._options.update(host=host, port=int(parts[3]), socket_connect_timeout=self.silence)
        if any(tls) or not self.is_local:
            ca, cert, key = (file and _readable(file) for file in tls)
            self._options.update(
                ssl_ca_certs=ca, ssl_certfile=cert, ssl_keyfile=key, ssl_cert_reqs="required", ssl_check_hostname=True
            )

    def new_link(self) -> Any:
        """A connection of redis-py's, whose types are incomplete and differ between its versions."""
        try:
            import redis
        except ImportError as missing:
            raise ImportError("rdmo needs redis-py to talk to a worker: pip install redis") from missing
        kind: Any = redis.SSLConnection if "ssl_ca_certs" in self._options else redis.Connection
        if "path" in self._options:
            kind = redis.UnixDomainSocketConnection
        return kind(**self._options)


def _readable(file: File) -> str:
    """redis-py would take a missing file for a lost connection."""
    with open(file, "rb"):
        return os.path.abspath(file)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Retries:
    """Spaces the attempts of one call, until its timeout."""

    def __init__(self, timeout: float) -> None:
        self._deadline = time.monotonic() + timeout
        self._pause = _FIRST_PAUSE_SECONDS

    def wait(self) -> bool:
        """Sleeps before another attempt, or returns False if the time is up."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            return False
        # The application's own generator may be seeded, and must not be disturbed.
        time.sleep(min(left, random.SystemRandom().uniform(self._pause / 2, self._pause)))
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        return True


def pack(*words: bytes) -> bytes:
    return b"".join([b"$%d\r\n%b\r\n" % (len(word), word) for word in words])


def to_error(text: str) -> Error:
    """The exception for an error reply, whose first word says whether the request was enqueued."""
    word, _, detail = text.partition(" ")
    status = detail.partition(" ")[0]
    if word == "REFUSED":
        fields = re.search(r"number=(\d+) count=(\d+)", detail)
        return Refused(detail, status, *map(int, fields.groups() if fields else ()))
    if word == "REJECTED":
        return Rejected(detail, status)
    return _ERRORS[word](detail) if word in _ERRORS else Rejected(text, word if word.isupper() else "")


class Connection:
    """Connects when it is first used, and again after a failure. One thread uses it at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.pid = os.getpid()
        self._link = settings.new_link()
        self._unread = b""

    @property
    def is_open(self) -> bool:
        return self._link._sock is not None

    def exchange(self, action: Callable[[], T]) -> T:
        """Connects, for an action that sends commands or reads their replies. Raises Lost or Rejected."""
        import redis

        is_connected = False
        try:
            self._link.connect()
            is_connected = True
            return action()
        except BaseException as failure:
            # Whatever the cause, a reply that is still to come would be taken for the next command's.
            self.close()
            if not isinstance(failure, (redis.RedisError, OSError)):
                raise
            message = f"the worker at {self.settings.address}: {failure}"
            if isinstance(failure, redis.AuthenticationError) or "WRONGPASS" in message:
                raise Rejected(message, "NOAUTH") from failure
            if "TLS_NEEDED" in message:
                raise Rejected(f"{message} (give connect tls_ca)", "TLS_NEEDED") from failure
            if "CERTIFICATE_VERIFY_FAILED" in message:
                raise Rejected(f"{message} (give connect its certificate as tls_ca)", "UNTRUSTED") from failure
            if is_connected and isinstance(failure, (redis.TimeoutError, socket.timeout)):
                raise Silent(f"the worker at {self.settings.address} did not answer in time") from failure
            raise Lost(f"no connection to {message}") from failure

    def send(self, commands: bytes) -> None:
        self._link.send_packed_command([commands], check_health=False)

    def read(self, count: int) -> list[Any]:
        """Reads that many replies. An error is returned as its exception."""
        import redis

        def converted(reply: Any) -> Any:
            if isinstance(reply, list):
                return [converted(item) for item in reply]
            return to_error(str(reply)) if isinstance(reply, redis.ResponseError) else reply

        replies = []
        for _ in range(count):
            try:
                replies.append(converted(self._link.read_response()))
            except redis.ResponseError as error:
                replies.append(converted(error))
        return replies

    def read_errors(self, count: int) -> list[Error | None]:
        """Reads that many replies of one line each, and keeps only the errors. An exchange uses either this or read.

        redis-py's parser takes longer over a reply than the writer and the worker together take over its request.
        """
        data = self._unread
        missing = count - data.count(b"\n")
        while missing > 0:
            more = self._link._sock.recv(_RECEIVE_BYTES)
            if not more:
                raise ConnectionResetError("it closed the connection")
            data += more
            missing -= more.count(b"\n")
        if missing == 0 and data.endswith(b"\n") and b"-" not in data:
            self._unread = b""
            return [None] * count
        *lines, self._unread = data.split(b"\r\n", count)
        return [to_error(line[1:].decode(errors="replace")) if line.startswith(b"-") else None for line in lines]

    def call(self, *words: str | int) -> Any:
        """Returns the reply to a command that is safe to repeat, and repeats it while the worker is unavailable."""
        reply = self.call_each(words)[0]
        if isinstance(reply, Error):
            raise reply
        return reply

    def call_each(self, *commands: Sequence[str | int]) -> list[Any]:
        """The same for commands that one run of the worker must answer. A lasting error is returned, not raised."""
        retries = Retries(self.settings.timeout)
        while True:
            try:
                replies = self.try_each(*commands)
            except Lost as lost:
                replies = [lost]
            passing = [reply for reply in replies if isinstance(reply, (Unavailable, Pending, UnknownOutcome))]
            if not passing:
                return replies
            if not retries.wait():
                raise passing[0]

    def try_each(self, *commands: Sequence[str | int]) -> list[Any]:
        def ask() -> list[Any]:
            self.send(b"".join(b"*%d\r\n" % len(words) + pack(*(str(w).encode() for w in words)) for words in commands))
            return self.read(len(commands))

        return self.exchange(ask)

    def close(self) -> None:
        """In a forked child, redis-py closes only the child's descriptor."""
        self._link.disconnect()
        self._unread = b""
