# SPDX-License-Identifier: Apache-2.0
"""The ops and their options, and how each is encoded."""

from __future__ import annotations

import abc
import functools
import operator
from typing import Callable, Generic, Iterable, NamedTuple, Tuple, TypeVar, Union

from ._checks import require_name
from ._connection import pack
from ._errors import Refused, Rejected

PAYLOAD_BYTES = 8 << 20
_ENTRIES = 65536

T = TypeVar("T")
Payload = Union[bytes, bytearray, memoryview, str]
Condition = Tuple[str, int, int]

# The start of a command up to its name, what follows its number, and its bytes of payload. A plain tuple is the
# quickest to make.
Command = Tuple[bytes, bytes, int]

_ADDED_WORDS = 4  # by a delivery: the endpoint, the number, and --writer with its value
_PLAIN_PUSH = b"*%d\r\n" % (_ADDED_WORDS + 3) + pack(b"RDMO.PUSH")
_PLAIN_APPEND = b"*%d\r\n" % (_ADDED_WORDS + 5) + pack(b"RDMO.APPEND")


class Result(NamedTuple):
    """What became of one request."""

    number: int
    status: str  # "OK", or why the worker refused the request
    word: int  # the value if the request was applied, or what the word held if the status is CONDITION_FAILED

    @property
    def is_applied(self) -> bool:
        return self.status == "OK"

    @property
    def value(self) -> int:
        """An add's old value, an append's offset, a push's position or a guard's new version. Raises Refused."""
        if not self.is_applied:
            raise Refused(f"request {self.number} was refused: {self.status}", self.status, self.number)
        return self.word


@functools.lru_cache(maxsize=4096)
def _region(name: str) -> bytes:
    require_name(name, "region")
    return pack(name.encode())


def _integer(value: int) -> bytes:
    value = operator.index(value)
    if not -2**63 <= value < 2**63:
        raise ValueError("an offset or a value must fit a signed 64-bit integer")
    return pack(b"%d" % value)


@functools.lru_cache(maxsize=4096, typed=True)
def _pointer(region: str, offset: int, data: str) -> bytes:
    return _region(region) + _integer(offset) + _region(data)


def _bytes(payload: Payload) -> bytes:
    """Copies what could change before it is sent, or between two sends."""
    return payload.encode() if isinstance(payload, str) else memoryview(payload).tobytes()


def too_large(what: str) -> Rejected:
    return Rejected(f"TOO_LARGE {what}: split it", "TOO_LARGE")


def _command(
    name: bytes, words: list[bytes], payload_bytes: int, fence: bool, when: Condition | None, flush: bool
) -> Command:
    if payload_bytes > PAYLOAD_BYTES:
        raise too_large(f"a request has at most 8 MiB of payload, and this has {payload_bytes} bytes")
    if fence:
        words.append(pack(b"--fence"))
    if when is not None:
        region, offset, value = when
        words += [pack(b"--if"), _region(region), _integer(offset), _integer(value)]
    if flush:
        words.append(pack(b"--flush"))
    return b"*%d\r\n" % (_ADDED_WORDS + 1 + len(words)) + pack(name), b"".join(words), payload_bytes


class Requests(abc.ABC, Generic[T]):
    """The ops. A payload is bytes, a bytearray, a memoryview or a string, which is sent as UTF-8.

    Every op has these options:

    fence: start only when all earlier requests are visible, and be refused if one of them was.
    when: (region, offset, value). Be refused unless that word has that value.
    flush: wait until the request is visible, and raise Refused as a flush does.
    """

    @abc.abstractmethod
    def _submit(self, command: Command) -> T:
        """Sends the command, or keeps it to send later."""

    def push(
        self, ring: str, payload: Payload, *, fence: bool = False, when: Condition | None = None, flush: bool = False
    ) -> T:
        """Adds a record to a ring."""
        data = payload if type(payload) is bytes else _bytes(payload)
        size = len(data)
        if fence or flush or when is not None or size > PAYLOAD_BYTES:
            return self._submit(_command(b"RDMO.PUSH", [_region(ring), pack(data)], size, fence, when, flush))
        return self._submit((_PLAIN_PUSH, b"%b$%d\r\n%b\r\n" % (_region(ring), size, data), size))

    def append(
        self, pointer_region: str, offset: int, region: str, payload: Payload, *, slice: tuple[int, int] | None = None,
        fence: bool = False, when: Condition | None = None, flush: bool = False,
    ) -> T:
        """Writes at the pointer's value in the region, or in its (start, length) slice, and advances the pointer."""
        data = payload if type(payload) is bytes else _bytes(payload)
        size = len(data)
        if not (fence or flush or when is not None or slice is not None or size > PAYLOAD_BYTES):
            pointer = _pointer(pointer_region, offset, region)
            return self._submit((_PLAIN_APPEND, b"%b$%d\r\n%b\r\n" % (pointer, size, data), size))
        words = [_region(pointer_region), _integer(offset), _region(region), pack(data)]
        if slice is not None:
            start, length = slice
            words += [pack(b"--slice"), _integer(start), _integer(length)]
        return self._submit(_command(b"RDMO.APPEND", words, size, fence, when, flush))

    def add(
        self, region: str, offset: int, value: int, *,
        fence: bool = False, when: Condition | None = None, flush: bool = False,
    ) -> T:
        """Adds to an aligned 64-bit word, wrapping round."""
        words = [_region(region), _integer(offset), _integer(value)]
        return self._submit(_command(b"RDMO.ADD", words, 0, fence, when, flush))

    def scatter(
        self, entries: Iterable[tuple[str, int, Payload]], *, guard: tuple[str, int] | None = None,
        fence: bool = False, when: Condition | None = None, flush: bool = False,
    ) -> T:
        """Writes each (region, offset, payload), while the word at the guard's (region, offset) is odd."""
        words: list[bytes] = []
        size = 0
        for region, offset, payload in entries:
            data = _bytes(payload)
            size += len(data)
            words += [_region(region), _integer(offset), pack(data)]
            if len(words) > 3 * _ENTRIES or size > PAYLOAD_BYTES:
                raise too_large("a scatter has at most 65,536 entries and 8 MiB of payload")
        if not words:
            raise ValueError("a scatter needs at least one entry")
        if guard is not None:
            region, offset = guard
            words += [pack(b"--guard"), _region(region), _integer(offset)]
        return self._submit(_command(b"RDMO.SCATTER", words, size, fence, when, flush))


class WithResult(Requests[T]):
    """The same ops, each of which asks for its result."""

    def __init__(self, submit: Callable[[Command], T]) -> None:
        self._forward = submit

    def _submit(self, command: Command) -> T:
        start, rest, payload_bytes = command
        count, name = start[1:].split(b"\r\n", 1)
        return self._forward((b"*%d\r\n%b" % (int(count) + 1, name), rest + pack(b"--result"), payload_bytes))
