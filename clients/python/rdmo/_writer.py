# SPDX-License-Identifier: Apache-2.0
"""Numbers the requests of one endpoint."""

from __future__ import annotations

import contextlib
import os
import struct
import threading
from typing import Callable, TypeVar

from ._batches import Batch, Pipeline
from ._connection import Connection, Settings, Silent
from ._delivery import Delivery, Origin, is_out_of_step
from ._errors import Error, Forked, Pending, Refused, Rejected, Unavailable, UnknownOutcome
from ._requests import Command, Requests, Result, WithResult

T = TypeVar("T")


class Writer(Requests[int]):
    """The one writer of an endpoint, from Target.writer. Any number of threads may call it, and take turns.

    An op returns its request's number once the request is in the worker's queue. From then on the request survives
    the death of this process and of the worker. A call that loses its connection resends, and counts once.
    """

    def __init__(self, settings: Settings, endpoint: str) -> None:
        self._endpoint = endpoint
        self._origin = Origin(endpoint, os.urandom(8).hex())
        self._connection = Connection(settings)
        # Reentrant only so that a signal handler gets an error, where it would wait for its own thread for ever.
        self._lock = threading.RLock()
        self._is_in_call = False
        self._resumed_after: int = self._connection.call("RDMO.LAST", endpoint)
        # Everything that is known of the numbers, in one field, so that an interrupt cannot leave it half changed.
        self._latest = Delivery(self._origin, self._resumed_after + 1, [], False, False)
        # The caller knows of every refusal up to this number. Until the first flush, only the worker can tell.
        self._reported: int | None = None
        self._closed_because = ""

    def last(self) -> int:
        """The number of the endpoint's last request, or 0. It counts earlier writers' too, so resume after it."""
        return self._in_turn(lambda: self._ready() - 1)

    def with_result(self) -> Requests[Result]:
        """The same ops, each of which waits until its request has run, and returns the result."""
        return WithResult(self._submit_for_result)

    def compare_and_swap(self, region: str, offset: int, expected: int, new: int) -> Result:
        """Sets a signed 64-bit word if it has the expected value."""
        return self.with_result().scatter([(region, offset, struct.pack("<q", new))], when=(region, offset, expected))

    def pipeline(self) -> Pipeline:
        """For a `with` block whose requests are sent many at a time. Each is safe only once the block has ended."""
        return Pipeline(self._advance)

    def batch(self) -> Batch:
        """For a `with` block whose requests are enqueued all or none when it ends."""
        return Batch(self._commit)

    def flush(self) -> None:
        """Waits until every request that is enqueued is visible in memory. Raises Refused if any was refused."""
        self._in_turn(self._flush)

    def close(self) -> None:
        """Does not flush. Raises UnknownOutcome if it cannot settle a request whose outcome was unknown."""
        if self._connection.pid == os.getpid():
            self._in_turn(self._close)
        else:
            self._connection.close()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, command: Command) -> int:
        return self._in_turn(lambda: self._deliver([command], False, False, []))

    def _submit_for_result(self, command: Command) -> Result:
        results: list[Result] = []
        self._in_turn(lambda: self._deliver([command], False, True, results))
        return results[0]

    def _commit(self, commands: list[Command], has_results: bool, results: list[Result]) -> None:
        self._in_turn(lambda: self._deliver(commands, True, has_results, results))

    def _advance(
        self, in_flight: Delivery | None, results: list[Result], commands: list[Command], has_results: bool
    ) -> Delivery | None:
        """Finishes a pipeline's delivery and raises its failure, or else begins and returns the pipeline's next."""
        def advance() -> Delivery | None:
            # Packed while the worker is still busy, in the hope that all before it will be enqueued.
            delivery = Delivery(self._origin, self._latest.end + 1, commands, False, has_results)
            self._finish()
            if in_flight:
                results.extend(in_flight.results)
                if _has_refusals(in_flight.failure):
                    self._reported = max(self._reported or 0, in_flight.reported)
                if in_flight.failure:
                    raise in_flight.failure
            if not commands:
                return None
            first = self._ready()
            if delivery.first != first:
                delivery = Delivery(self._origin, first, commands, False, has_results)
            delivery.is_left_to_run = True
            self._latest = delivery
            delivery.begin(self._connection)
            return delivery

        return self._in_turn(advance)

    def _in_turn(self, action: Callable[[], T]) -> T:
        """No context manager, since an interrupt just inside one that is written in Python would keep the lock."""
        # Before the lock, which a thread that a forked child does not have may have held at the fork.
        if self._connection.pid != os.getpid():
            raise Forked(
                f"the writer of {self._endpoint} belongs to the parent of this process: open a writer after the fork, "
                "with a name of its own"
            )
        with self._lock:
            if self._is_in_call:
                raise Unavailable(
                    f"this thread is in the middle of another call to the writer of {self._endpoint}: let a signal "
                    "handler raise an exception or set a flag, and make this call afterwards"
                )
            try:
                self._is_in_call = True
                return action()
            finally:
                self._is_in_call = False

    def _deliver(self, commands: list[Command], is_atomic: bool, has_results: bool, results: list[Result]) -> int:
        self._latest = Delivery(self._origin, self._ready(), commands, is_atomic, has_results)
        try:
            self._run(self._latest)
        finally:
            results += self._latest.results
        return self._latest.first

    def _flush(self) -> None:
        last = self._ready() - 1
        after: list[str | int] = [] if self._reported is None else ["--after", self._reported]
        if self._reported is None:
            # If the answer is lost for good, the worker must not count its refusals as seen.
            self._reported = self._resumed_after
        try:
            # After power loss or a restore, the worker cannot tell whether requests are lost, but the numbers do.
            kept, flushed = self._connection.call_each(
                ["RDMO.LAST", self._endpoint], ["RDMO.FLUSH", self._endpoint, *after]
            )
        except Silent as silence:
            raise Pending(f"the requests of {self._endpoint} are enqueued, but {silence}") from silence
        if isinstance(kept, Error):
            raise kept
        if kept < last:
            self._closed_because = f"the worker has lost its requests {kept + 1} to {last}"
            raise Rejected(f"NUMBER_SKIPPED {self._why_closed()}", "NUMBER_SKIPPED")
        if _has_refusals(flushed) or not isinstance(flushed, Error):
            self._reported = last
        if isinstance(flushed, Error):
            raise flushed

    def _close(self) -> None:
        try:
            self._finish()
            if self._latest.is_in_doubt and not self._closed_because:
                self._run(self._latest)
            if self._connection.is_open and not self._closed_because:
                # If this fails, the worker lets go of the endpoint after a minute.
                with contextlib.suppress(Error):
                    self._connection.try_each(["RDMO.CLOSE", self._endpoint])
        finally:
            self._closed_because = "it was closed"
            self._connection.close()

    def _run(self, delivery: Delivery) -> None:
        try:
            delivery.run(self._connection)
        except Error as failure:
            if _has_refusals(failure):
                self._reported = delivery.reported
            elif is_out_of_step(failure.__cause__):
                self._closed_because = f"its endpoint has another writer, or the worker has lost requests ({failure})"
            raise

    def _finish(self) -> None:
        """Runs a delivery that a pipeline has begun, and keeps any failure for that pipeline."""
        if self._latest.is_left_to_run:
            reported = self._resumed_after if self._reported is None else self._reported
            try:
                self._run(self._latest)
            except Error as failure:
                self._latest.failure = failure
                if isinstance(failure, Refused):
                    # The pipeline may never raise it, so until it has, a flush must.
                    self._reported = reported
            self._latest.is_left_to_run = False

    def _ready(self) -> int:
        """Learns the outcome of every earlier request, and returns the next number."""
        self._finish()
        if self._closed_because:
            raise Unavailable(self._why_closed())
        if self._latest.is_in_doubt:
            self._settle()
        return self._latest.last + 1

    def _why_closed(self) -> str:
        return (
            f"the writer of {self._endpoint} sends no more, since {self._closed_because}: open another, and resume "
            "after its last()"
        )

    def _settle(self) -> None:
        """Resends what an earlier call left in doubt. A failure must say that the current call enqueued nothing."""
        try:
            self._run(self._latest)
        except Pending:
            pass
        except Rejected as rejected:
            raise Rejected(f"this call sent nothing, since an earlier one failed: {rejected}", rejected.status)
        except Error as failure:
            unsettled = "is still in doubt" if isinstance(failure, UnknownOutcome) else "failed"
            raise Unavailable(f"this call sent nothing, since an earlier one {unsettled}: {failure}") from failure


def _has_refusals(answer: object) -> bool:
    """An answer with a possible loss leaves the refusals to the next flush."""
    return isinstance(answer, Refused) and answer.status != "MAYBE_LOST"
