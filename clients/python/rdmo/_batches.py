# SPDX-License-Identifier: Apache-2.0
"""The two ways to send many requests in one round trip."""

from __future__ import annotations

import abc
from typing import Callable

from ._delivery import Delivery
from ._errors import Error, Pending, Unavailable
from ._requests import PAYLOAD_BYTES, Command, Requests, Result, WithResult, too_large

_PIPELINE_REQUESTS = 1024
_PIPELINE_BYTES = 1 << 20
_BATCH_REQUESTS = 4096
_BATCH_BYTES = 12 << 20


class _Buffer(Requests[None], abc.ABC):
    """Keeps requests in this process until they are sent. One thread uses it at a time."""

    def __init__(self) -> None:
        self.results: list[Result] = []
        self._commands: list[Command] = []
        self._bytes = 0
        self._has_results = False
        self._is_open = True

    def with_result(self) -> Requests[None]:
        """The same ops, each of which adds its result to the list `results` once it has been answered."""
        return WithResult(self._submit_for_result)

    def _submit_for_result(self, command: Command) -> None:
        self._has_results = True
        self._submit(command)

    def _ended(self) -> ValueError:
        return ValueError(f"this {type(self).__name__.lower()} has ended or failed: get another from the writer")


class Pipeline(_Buffer):
    """Sends requests a thousand or so at a time, in order. A request is safe only once `send` or the block has ended.

    A failure may be raised by a later call than the request's own. No request after a rejected one is enqueued.
    """

    def __init__(self, hand_over: Callable[[Delivery | None, list[Result], list[Command], bool], Delivery | None]):
        super().__init__()
        self._hand_over = hand_over
        # What the worker is busy with while the caller makes the next requests.
        self._in_flight: Delivery | None = None

    def _submit(self, command: Command) -> None:
        if not self._is_open:
            raise self._ended()
        self._commands.append(command)
        self._bytes += len(command[1])
        if len(self._commands) >= _PIPELINE_REQUESTS or self._bytes >= _PIPELINE_BYTES:
            self._advance()

    def _advance(self) -> None:
        """Finishes what is in flight, and begins to deliver what has been kept."""
        if not self._is_open:
            raise self._ended()
        commands, has_results = self._commands, self._has_results
        self._commands, self._bytes, self._has_results = [], 0, False
        # After a failure, a later request would follow a gap.
        self._is_open = False
        try:
            self._in_flight = self._hand_over(self._in_flight, self.results, commands, has_results)
        except Error as failure:
            if commands:
                message = f"{failure}; the pipeline's last {len(commands)} requests are not enqueued, and were dropped"
                if isinstance(failure, Pending):
                    # Pending would say that all are enqueued.
                    raise Unavailable(message) from failure
                failure.args = (message,)
            raise
        self._is_open = True

    def send(self) -> None:
        """Returns once every request so far is in the worker's queue."""
        self._advance()
        self._advance()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        """Like a file, it writes what it has been given even if the block raised."""
        if self._is_open:
            self.send()
            self._is_open = False


class Batch(_Buffer):
    """Requests that are enqueued all or none, when the block ends. If the block raises, none is."""

    def __init__(self, commit: Callable[[list[Command], bool, list[Result]], None]) -> None:
        super().__init__()
        self._commit = commit
        self._is_entered = False
        self._payload_bytes = 0

    def _submit(self, command: Command) -> None:
        if not self._is_open:
            raise self._ended()
        if not self._is_entered:
            raise ValueError("only the end of a with block sends a batch: write `with writer.batch() as batch:`")
        size, payload_bytes = self._bytes + len(command[1]), self._payload_bytes + command[2]
        if len(self._commands) == _BATCH_REQUESTS or size > _BATCH_BYTES or payload_bytes > PAYLOAD_BYTES:
            raise too_large(f"a batch has at most {_BATCH_REQUESTS:,} requests and 12 MiB, with 8 MiB of payload")
        self._commands.append(command)
        self._bytes, self._payload_bytes = size, payload_bytes

    def __enter__(self) -> Batch:
        self._is_entered = True
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        was_open, self._is_open = self._is_open, False
        if kind is None and was_open and self._commands:
            self._commit(self._commands, self._has_results, self.results)
