# SPDX-License-Identifier: Apache-2.0
"""Sends numbered commands, and sends them again until the worker has answered each."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from ._connection import Connection, Lost, Retries, pack
from ._errors import Error, Pending, Refused, Rejected, Unavailable, UnknownOutcome
from ._requests import Command, Result

_MULTI = b"*1\r\n" + pack(b"MULTI")
_EXEC = b"*1\r\n" + pack(b"EXEC")


class Origin(NamedTuple):
    endpoint: str
    # Random. Without it, the worker would take another writer's equal request for a resend, and one would be lost.
    writer: str


class Delivery:
    """Commands with consecutive numbers, and what is known of them. The worker enqueues a prefix of them."""

    def __init__(self, origin: Origin, first: int, commands: list[Command], is_atomic: bool, has_results: bool) -> None:
        self.first = first
        self.results: list[Result] = []
        self._origin = origin
        self._commands = commands
        self._is_atomic = is_atomic
        self._has_results = has_results
        self._enqueued = 0  # how many commands are known to be in the queue
        self._answered = 0  # how many are not sent again, since they have their final answer
        self.reported = 0  # the last number whose own flush has found a refusal
        self._refusals: dict[int, Refused] = {}  # by the first refused number, since later flushes repeat it
        self._lost_result: UnknownOutcome | None = None
        # Whether the worker may have more than is known. It is set before any send, so that it covers an interrupt.
        self.is_in_doubt = False
        self._is_sent = False  # by begin
        self._first_packed = self._pack()
        # For the pipeline that began this delivery, since any thread's next call may be the one to run it.
        self.is_left_to_run = False
        self.failure: Error | None = None

    @property
    def last(self) -> int:
        """The last number that is known to be enqueued."""
        return self.first - 1 + self._enqueued

    @property
    def end(self) -> int:
        return self.first + len(self._commands) - 1

    def begin(self, connection: Connection) -> None:
        """Sends the commands, and leaves their answers for run. If that fails, run sends them again."""
        def send() -> None:
            self.is_in_doubt = True
            connection.send(self._first_packed)
            self._is_sent = True

        with contextlib.suppress(Lost, Rejected):
            connection.exchange(send)

    def run(self, connection: Connection) -> None:
        retries = Retries(connection.settings.timeout)
        while failure := self._attempt(connection):
            if isinstance(failure, Rejected) or is_out_of_step(failure) or not retries.wait():
                raise self._final(failure)
        if self._refusals:
            first = self._refusals[min(self._refusals)]
            first.count = sum(refusal.count for refusal in self._refusals.values())
            raise first
        if self._lost_result:
            raise self._lost_result

    def _attempt(self, connection: Connection) -> Error | None:
        is_sent, self._is_sent = self._is_sent and connection.is_open, False
        was_in_doubt = self.is_in_doubt and not is_sent
        if was_in_doubt:
            connection.close()  # An interrupt may have left answers unread.

        def ask() -> list[Any]:
            self.is_in_doubt = True
            if not is_sent:
                connection.send(self._pack() if self._answered else self._first_packed)
            return self._read_transaction(connection) if self._is_atomic else self._read_pipeline(connection)

        try:
            answers = connection.exchange(ask)
        except (Lost, Rejected) as failure:
            return failure
        problem = self._take(answers)
        if self._enqueued == len(self._commands) or _is_verdict(problem):
            self.is_in_doubt = False
        elif not isinstance(problem, UnknownOutcome):
            self.is_in_doubt = was_in_doubt
        return problem

    def _pack(self) -> bytes:
        endpoint, writer = pack(self._origin.endpoint.encode()), pack(b"--writer", self._origin.writer.encode())
        parts = []
        number, end = self.first + self._answered, self.first + len(self._commands)
        while number < end:
            # One template serves all the numbers that have as many digits.
            digits = len(str(number))
            template = b"%%b%b$%d\r\n%%d\r\n%%b%b" % (endpoint, digits, writer)
            run = self._commands[number - self.first:10**digits - self.first]
            parts += [template % (start, each, rest) for each, (start, rest, _) in enumerate(run, number)]
            number += len(run)
        return _MULTI + b"".join(parts) + _EXEC if self._is_atomic else b"".join(parts)

    def _read_pipeline(self, connection: Connection) -> list[Any]:
        read = connection.read if self._has_results else connection.read_errors
        return read(len(self._commands) - self._answered)

    def _read_transaction(self, connection: Connection) -> list[Any]:
        read = connection.read if self._has_results else connection.read_errors
        count = len(self._commands)
        *queued, outcome = read(count + 2)
        if isinstance(outcome, Error):
            # If a command was not taken, EXEC only says so.
            return [next((reply for reply in queued if isinstance(reply, Error)), outcome)] * count
        return outcome if isinstance(outcome, list) else read(count)

    def _take(self, answers: list[Any]) -> Error | None:
        """Notes the answers, and returns what keeps the delivery from being complete."""
        if not any(answers):
            self._enqueued = len(self._commands)
            return None
        pending: Error | None = None
        for number, answer in enumerate(answers, self.first + self._answered):
            if isinstance(answer, Pending):
                pending = answer
            elif isinstance(answer, Refused):
                self._refusals[answer.number] = answer
                self.reported = number
            elif isinstance(answer, UnknownOutcome) and str(answer).startswith("RESULT_LOST"):
                self._lost_result = UnknownOutcome(str(answer), number)
            elif isinstance(answer, Error):
                if _is_verdict(answer):
                    # An earlier answer may have said Pending, before the worker lost the request.
                    self._enqueued = number - self.first
                return answer
            elif isinstance(answer, list) and not pending and not (self.results and self.results[-1].number >= number):
                self.results.append(Result(number, answer[1].decode(), answer[2]))
            self._enqueued = max(self._enqueued, number - self.first + 1)
            if not pending and not self._is_atomic:
                self._answered = number - self.first + 1
        return pending

    def _final(self, failure: Error) -> Error:
        end = self.end
        if self.last == end:
            return Pending(f"{self._describe(self.first, end)}: enqueued, and will run, but no answer came: {failure}")
        which = self._describe(self.last + 1, end)
        # A refusal that a flush has reported is reported by no other.
        refusals = "".join(f"; before that, a flush found {refusal}" for refusal in self._refusals.values())
        final: Error
        if self.is_in_doubt:
            final = UnknownOutcome(f"{which}: may or may not be enqueued: {failure}{refusals}", end)
        elif isinstance(failure, Rejected):
            final = Rejected(f"{which}: not enqueued: {failure}{refusals}", failure.status)
        else:
            final = Unavailable(f"{which}: not enqueued: {failure}{refusals}")
        final.__cause__ = failure
        return final

    def _describe(self, first: int, last: int) -> str:
        return (f"request {first}" if first == last else f"requests {first} to {last}") + f" of {self._origin.endpoint}"


def _is_verdict(answer: Error | None) -> bool:
    """Whether the worker looked at the request, and so would have recognised one that it had enqueued before."""
    unread = ("", "DENIED", "ERR", "EXECABORT", "NOAUTH", "TLS_NEEDED")
    return isinstance(answer, Rejected) and answer.status not in unread


def is_out_of_step(failure: BaseException | None) -> bool:
    """Whether the worker's numbers are not this writer's: there is another writer, or the worker lost requests."""
    return isinstance(failure, (Rejected, UnknownOutcome)) and str(failure).startswith("NUMBER_")
