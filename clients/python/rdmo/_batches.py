# SPDX-License-Identifier: Apache-2.0
"""The two ways to send many requests in one round trip."""

from __future__ import annotations

import abc
from typing import Callable, List

from ._requests import PAYLOAD_BYTES, Command, Requests, Result, WithResult, too_large

_PIPELINE_REQUESTS = 1024
_PIPELINE_BYTES = 1 << 20
_BATCH_REQUESTS = 4096

# Takes the commands, whether any asks for its result, and the list for those results.
Sender = Callable[[List[Command], bool, List[Result]], None]


class _Buffer(Requests[None], abc.ABC):
    """Keeps requests in this process until they are sent. One thread uses it at a time."""

    def __init__(self, sender: Sender) -> None:
        self.results: list[Result] = []
        self._sender = sender
        self._commands: list[Command] = []
        self._payload_bytes = 0
        self._has_results = False
        self._is_open = True

    def with_result(self) -> Requests[None]:
        """The same ops, each of which adds its result to the list `results` once it has been sent."""
        return WithResult(self._submit_for_result)

    def _submit_for_result(self, command: Command) -> None:
        self._has_results = True
        self._submit(command)

    def _ended(self) -> ValueError:
        return ValueError(f"this {type(self).__name__.lower()} has ended or failed: get another from the writer")

    def _send(self) -> None:
        if not self._is_open:
            raise self._ended()
        commands, has_results = self._commands, self._has_results
        self._commands, self._payload_bytes, self._has_results = [], 0, False
        if commands:
            # After a failure, a later request would follow a gap.
            self._is_open = False
            self._sender(commands, has_results, self.results)
            self._is_open = True


class Pipeline(_Buffer):
    """Sends requests a thousand or so at a time, in order. A request is safe only once `send` or the block has ended.

    A failure may be raised by a later call than the request's own. No request after the failed one is enqueued.
    """

    def _submit(self, command: Command) -> None:
        if not self._is_open:
            raise self._ended()
        self._commands.append(command)
        self._payload_bytes += len(command[1])
        if len(self._commands) >= _PIPELINE_REQUESTS or self._payload_bytes >= _PIPELINE_BYTES:
            self._send()

    def send(self) -> None:
        """Returns once every request so far is in the worker's queue."""
        self._send()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        """Like a file, it writes what it has been given even if the block raised."""
        if self._is_open:
            self._send()
            self._is_open = False


class Batch(_Buffer):
    """Requests that are enqueued all or none, when the block ends. If the block raises, none is."""

    def _submit(self, command: Command) -> None:
        if not self._is_open:
            raise self._ended()
        if len(self._commands) == _BATCH_REQUESTS or self._payload_bytes + command[2] > PAYLOAD_BYTES:
            raise too_large(f"a batch has at most {_BATCH_REQUESTS:,} requests and 8 MiB of payload")
        self._commands.append(command)
        self._payload_bytes += command[2]

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self._send()
        self._is_open = False
