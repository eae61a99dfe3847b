# SPDX-License-Identifier: Apache-2.0
"""Numbers the requests of one endpoint."""

from __future__ import annotations

import contextlib
import os
import struct
import threading
from typing import Iterator

from ._batches import Batch, Pipeline
from ._connection import Connection, Settings, Silent
from ._delivery import Delivery, Origin, is_out_of_step
from ._errors import Error, Forked, Pending, Refused, Rejected, Unavailable, UnknownOutcome
from ._requests import Command, Requests, Result, WithResult


class Writer(Requests[int]):
    """The one writer of an endpoint, from Target.writer. Any number of threads may call it, and take turns.

    An op returns its request's number once the request is in the worker's queue. From then on the request survives
    the death of this process and of the worker. A call that loses its connection resends, and counts once.
    """

    def __init__(self, settings: Settings, endpoint: str) -> None:
        self._endpoint = endpoint
        self._origin = Origin(endpoint, os.urandom(8).hex())
        self._connection = Connection(settings)
        self._lock = threading.Lock()
        self._resumed_after: int = self._connection.call("RDMO.LAST", endpoint)
        # Everything that is known of the numbers, in one field, so that an interrupt cannot leave it half changed.
        self._latest = Delivery(self._origin, self._resumed_after + 1, [], False, False)
        # The caller knows of every refusal up to this number. Until the first flush, only the worker can tell.
        self._reported: int | None = None
        self._closed_because = ""

    def last(self) -> int:
        """The number of the endpoint's last request, or 0. It counts earlier writers' too, so resume after it."""
        with self._turn():
            return self._latest.last

    def with_result(self) -> Requests[Result]:
        """The same ops, each of which waits until its request has run, and returns the result."""
        return WithResult(self._submit_for_result)

    def compare_and_swap(self, region: str, offset: int, expected: int, new: int) -> Result:
        """Sets a signed 64-bit word if it has the expected value."""
        return self.with_result().scatter([(region, offset, struct.pack("<q", new))], when=(region, offset, expected))

    def pipeline(self) -> Pipeline:
        """For a `with` block whose requests are sent many at a time. Each is safe only once the block has ended."""
        return Pipeline(self)

    def batch(self) -> Batch:
        """For a `with` block whose requests are enqueued all or none when it ends."""
        return Batch(self)

    def flush(self) -> None:
        """Waits until every request that is enqueued is visible in memory. Raises Refused if any was refused."""
        with self._turn():
            after: list[str | int] = [] if self._reported is None else ["--after", self._reported]
            if self._reported is None:
                # If the answer is lost for good, the worker must not count its refusals as seen.
                self._reported = self._resumed_after
            try:
                self._connection.call("RDMO.FLUSH", self._endpoint, *after)
            except Silent as silence:
                raise Pending(f"the requests of {self._endpoint} are enqueued, but {silence}") from silence
            except Refused:
                self._reported = self._latest.last
                raise
            self._reported = self._latest.last

    def close(self) -> None:
        """Does not flush. Raises UnknownOutcome if it cannot settle a request whose outcome was unknown."""
        if self._connection.pid != os.getpid():
            self._connection.close()
            return
        with self._lock:
            try:
                self._finish()
                if self._latest.is_in_doubt and not self._closed_because:
                    self._run(self._latest)
            finally:
                self._closed_because = "it was closed"
                self._connection.close()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, command: Command) -> int:
        return self._send(command, False).first

    def _submit_for_result(self, command: Command) -> Result:
        return self._send(command, True).results[0]

    def _commit(self, commands: list[Command], has_results: bool, results: list[Result]) -> None:
        with self._turn():
            self._latest = Delivery(self._origin, self._latest.last + 1, commands, True, has_results)
            try:
                self._run(self._latest)
            finally:
                results += self._latest.results

    def _advance(
        self, in_flight: Delivery | None, results: list[Result], commands: list[Command], has_results: bool
    ) -> Delivery | None:
        """Finishes a pipeline's delivery and raises its failure, or else begins and returns the pipeline's next."""
        self._require_opener()
        with self._lock:
            # Packed while the worker is still busy, in the hope that all before it will be enqueued.
            delivery = Delivery(self._origin, self._latest.end + 1, commands, False, has_results)
            self._finish()
            if in_flight:
                results += in_flight.results
                if in_flight.failure:
                    raise in_flight.failure
            if not commands:
                return None
            self._require_ready()
            if delivery.first != self._latest.last + 1:
                delivery = Delivery(self._origin, self._latest.last + 1, commands, False, has_results)
            delivery.is_left_to_run = True
            self._latest = delivery
            delivery.begin(self._connection)
            return delivery

    def _send(self, command: Command, has_result: bool) -> Delivery:
        with self._turn():
            self._latest = Delivery(self._origin, self._latest.last + 1, [command], False, has_result)
            self._run(self._latest)
            return self._latest

    def _run(self, delivery: Delivery) -> None:
        try:
            delivery.run(self._connection)
        except Refused:
            self._reported = delivery.reported
            raise
        except Error as failure:
            if is_out_of_step(failure.__cause__):
                self._closed_because = f"its endpoint has another writer, or the worker has lost requests ({failure})"
            raise

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Holds the lock, with the outcome of every earlier request known."""
        self._require_opener()
        with self._lock:
            self._finish()
            self._require_ready()
            yield

    def _require_opener(self) -> None:
        """Comes before the lock, which a thread that a forked child does not have may have held at the fork."""
        if self._connection.pid != os.getpid():
            raise Forked(
                f"the writer of {self._endpoint} belongs to the parent of this process: open a writer after the fork, "
                "with a name of its own"
            )

    def _finish(self) -> None:
        """Runs a delivery that a pipeline has begun, and keeps any failure for that pipeline."""
        if self._latest.is_left_to_run:
            try:
                self._run(self._latest)
            except Error as failure:
                self._latest.failure = failure
            self._latest.is_left_to_run = False

    def _require_ready(self) -> None:
        if self._closed_because:
            raise Unavailable(
                f"the writer of {self._endpoint} sends no more, since {self._closed_because}: open another, and "
                "resume after its last()"
            )
        if self._latest.is_in_doubt:
            self._settle()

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
