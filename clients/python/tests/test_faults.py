from __future__ import annotations

import contextlib
import itertools
import operator
import os
import signal
import sys
import threading
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import Callable, ContextManager
from unittest import mock

import rdmo
from fixture import ADDRESS, SOCKET, Fixture


class LostConnectionsTest(Fixture):
    def test_a_reply_that_is_cut_at_any_byte_changes_nothing(self) -> None:
        relay, out = self.through_relay()
        for cut in range(40):
            relay.cuts = [cut]
            with out.batch() as batch:
                batch.add("words", 0, 1)
                batch.add("words", 0, 1)
            with out.pipeline() as pipeline:
                pipeline.add("words", 0, 1)
                pipeline.add("words", 0, 1)
            relay.cuts = [cut % 16]
            self.assertEqual(out.with_result().add("words", 0, 1), rdmo.Result(5 * cut + 5, "OK", 5 * cut + 4))
            self.assertEqual(relay.cuts, [])

    def test_a_long_pipeline_outlasts_cuts(self) -> None:
        relay, out = self.through_relay()
        relay.cuts = [9001, 5, 20000, 7000]
        with out.pipeline() as pipeline:
            for number in range(6000):
                pipeline.push("events", str(number), flush=number == 5999)

        self.assertEqual((relay.cuts, self.records()), ([], [b"%d" % number for number in range(6000)]))

    def test_a_lost_answer_does_not_hide_a_refusal(self) -> None:
        relay, out = self.through_relay()
        out.add("words", 0, 1, when=("words", 0, 7))
        relay.cuts = [3]
        self.assertRaises(rdmo.Refused, out.flush)
        self.assertEqual(relay.cuts, [])

        relay.cuts = [3]
        self.assertRaises(rdmo.Refused, out.add, "words", 0, 1, when=("words", 0, 7), flush=True)
        self.assertEqual(relay.cuts, [])

    def test_the_next_flush_reports_what_a_flush_that_gave_up_had_found(self) -> None:
        relay, out = self.through_relay()
        out.add("words", 0, 1, when=("words", 0, 7))
        relay.cuts = [3] * 1000
        with impatient(out):
            self.assertRaises(rdmo.Unavailable, out.flush)
        relay.cuts = []
        out.add("words", 0, 1)

        self.assertRaises(rdmo.Refused, out.flush)

    def test_a_request_in_doubt_is_settled_by_the_next_call_whether_or_not_it_arrived(self) -> None:
        relay, out = self.through_relay()
        for number, fault in [(1, "drops_requests"), (3, "drops_replies")]:
            setattr(relay, fault, True)
            with impatient(out), self.assertRaises(rdmo.UnknownOutcome) as raised:
                out.push("events", fault)
            self.assertEqual(raised.exception.number, number)
            with impatient(out):
                self.assertRaisesRegex(rdmo.Unavailable, "sent nothing", out.push, "events", "never")
            setattr(relay, fault, False)
            self.assertEqual(out.push("events", "next", flush=True), number + 1)

        self.assertEqual(self.records(), [b"drops_requests", b"next", b"drops_replies", b"next"])

    def test_an_interrupted_call_is_settled_too(self) -> None:
        relay, out = self.through_relay()
        was_interrupted = threading.Event()

        def interrupt() -> None:
            relay.on_reply = lambda: None
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
            was_interrupted.wait(60)

        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.default_int_handler))
        relay.on_reply = interrupt
        self.assertRaises(KeyboardInterrupt, out.add, "words", 0, 1)
        was_interrupted.set()

        self.assertEqual(out.with_result().add("words", 0, 1), rdmo.Result(2, "OK", 1))

    def test_a_flush_fails_if_the_worker_has_lost_requests(self) -> None:
        relay, out = self.through_relay()
        out.add("words", 0, 1)
        out.add("words", 0, 1)
        self.writer(self.target, "younger").add("words", 0, 1)
        # From here on the endpoint is one that has only its first request, as after power loss.
        relay.rewrite = lambda requests: requests.replace(b"/relayed", b"/younger")

        with self.assertRaisesRegex(rdmo.Rejected, "lost its requests 2 to 2") as raised:
            out.flush()
        self.assertEqual(raised.exception.status, "NUMBER_SKIPPED")
        self.assertRaisesRegex(rdmo.Unavailable, "sends no more", out.last)

    def test_an_answer_with_a_possible_loss_does_not_count_as_having_reported_a_refusal(self) -> None:
        self.out.add("words", 0, 1, when=("words", 0, 7))
        lost = rdmo.Refused("MAYBE_LOST number=1 count=0", "MAYBE_LOST", 1, 0)
        with mock.patch.object(self.out._connection, "call_each", return_value=[1, lost]):
            self.assertRaisesRegex(rdmo.Refused, "MAYBE_LOST", self.out.flush)

        self.assertRaisesRegex(rdmo.Refused, "CONDITION_FAILED", self.out.flush)

    def test_a_request_that_was_pending_and_then_lost_is_not_called_enqueued(self) -> None:
        out = self.out
        out.add("words", 0, 1)
        answers = [[rdmo.Pending("TIMEOUT")], [rdmo.Rejected("NUMBER_SKIPPED next=1", "NUMBER_SKIPPED")]]
        with mock.patch.object(out._connection, "read_errors", side_effect=answers):
            self.assertRaisesRegex(rdmo.Rejected, "2 .* not enqueued", out.add, "words", 0, 1, flush=True)

        self.assertRaisesRegex(rdmo.Unavailable, "sends no more", out.last)

    def test_a_pipeline_that_drops_requests_does_not_say_that_they_are_pending(self) -> None:
        pending = [None] * 1023 + [rdmo.Pending("TIMEOUT")]
        with impatient(self.out), mock.patch.object(self.out._connection, "read_errors") as read_errors:
            read_errors.side_effect = lambda count: pending[-count:]
            with self.assertRaisesRegex(rdmo.Unavailable, "last 5 requests are not"), self.out.pipeline() as many:
                for _ in range(1029):
                    many.add("words", 0, 1)
        self.out._connection.close()  # The real answers are unread.

        self.assertEqual(self.out.last(), 1024)

    def test_a_flush_reports_a_refusal_that_its_pipeline_has_not_raised(self) -> None:
        pipeline = self.out.pipeline()
        for number in range(1, 1025):
            pipeline.add("words", 0, 1, when=("words", 8, 1) if number == 7 else None, flush=number == 1024)
        self.out.add("words", 0, 1)

        self.assertRaises(rdmo.Refused, self.out.flush)

    def test_a_worker_that_is_not_there_is_unavailable(self) -> None:
        absent = self.connect(f"unix:{SOCKET}.absent", "default", timeout=0.05)

        self.assertRaisesRegex(rdmo.Unavailable, r"\.absent", absent.writer, "sensor")

    def test_a_flush_behind_a_full_ring_is_pending(self) -> None:
        self.target.create_ring("small", 512)
        for _ in range(3):
            self.out.push("small", bytes(100))
        self.out.close()
        out = self.writer(self.connect(ADDRESS, self.target.name, timeout=1), "sensor")

        self.assertRaises(rdmo.Pending, out.flush)


class SignalsTest(Fixture):
    def test_an_interrupt_at_any_point_leaves_the_writer_usable_and_right(self) -> None:
        def single() -> None:
            self.out.with_result().add("words", 0, 1)
            self.out.flush()

        def many(block: ContextManager[rdmo.Requests[None]]) -> None:
            with block as requests:
                requests.add("words", 0, 1)
                requests.add("words", 0, 1)

        for call in [single, lambda: many(self.out.batch()), lambda: many(self.out.pipeline())]:
            for point in itertools.count():
                # The exception keeps its frames alive, as it does until a with block has closed the writer.
                interrupt = interrupted(call, point)
                last = self.out.last()
                self.assertEqual(self.out.with_result().add("words", 0, 1), rdmo.Result(last + 1, "OK", last))
                if interrupt is None:
                    break
            self.assertGreater(point, 20)

    def test_a_signal_handler_that_calls_the_writer_it_has_interrupted_gets_an_error(self) -> None:
        relay, out = self.through_relay()
        was_handled = threading.Event()

        def handle(*_: object) -> None:
            self.assertRaisesRegex(rdmo.Unavailable, "signal handler", out.flush)
            self.assertRaisesRegex(rdmo.Unavailable, "signal handler", out.close)
            was_handled.set()

        def send_signal() -> None:
            relay.on_reply = lambda: None
            # A signal that comes just before a blocking call is not handled until that call returns.
            while not was_handled.wait(0.01):
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, handle))
        relay.on_reply = send_signal

        self.assertEqual(out.add("words", 0, 1), 1)
        self.assertTrue(was_handled.is_set())


class SharingTest(Fixture):
    def test_threads_share_a_writer(self) -> None:
        def produce(thread: int) -> None:
            for number in range(0, 300, 3):
                self.out.push("events", f"{thread} {number}")
                with self.out.pipeline() as pipeline:
                    pipeline.push("events", f"{thread} {number + 1}")
                    pipeline.push("events", f"{thread} {number + 2}")
                self.assertEqual(self.target.counter("words", 0), 0)

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(produce, range(4)))
        self.out.flush()

        by_thread = sorted(self.records(), key=operator.itemgetter(0))
        self.assertEqual(by_thread, [b"%d %d" % (thread, number) for thread in range(4) for number in range(300)])

    def test_a_forked_child_gets_neither_its_parents_numbers_nor_its_connections(self) -> None:
        pipeline = self.out.pipeline()
        pipeline.push("events", "parent")

        def child() -> None:
            self.assertRaises(rdmo.Forked, self.out.push, "events", "never")
            self.assertRaises(rdmo.Forked, pipeline.send)
            self.out.close()
            with self.target.writer("child") as own:
                own.add("words", 8, 1, flush=True)
            for _ in range(200):
                self.assertEqual(self.target.counter("words", 8), 1)

        pid = fork(child)
        for _ in range(200):
            self.assertEqual(self.target.counter("words", 0), 0)
        self.assertEqual(os.waitpid(pid, 0)[1], 0)
        pipeline.send()
        self.out.flush()
        self.assertEqual(self.records(), [b"parent"])

    def test_a_fork_in_the_middle_of_another_threads_call_does_not_hang_the_child(self) -> None:
        relay, out = self.through_relay()
        statuses = []
        relay.on_reply = lambda: statuses.append(os.waitpid(fork(lambda: self.assertRaises(rdmo.Forked, out.last)), 0))

        self.assertEqual(out.add("words", 0, 1), 1)
        self.assertEqual([status for _, status in statuses], [0])

    def test_a_second_writer_is_stopped_even_if_its_request_is_the_same(self) -> None:
        second = self.writer(self.target, "sensor")
        self.out.add("words", 0, 1)

        self.assertRaisesRegex(rdmo.Rejected, "NUMBER_USED", second.add, "words", 0, 1)
        self.assertRaisesRegex(rdmo.Unavailable, "another writer", second.add, "words", 0, 1)
        self.assertEqual(self.out.with_result().add("words", 0, 1).value, 1)


def impatient(out: rdmo.Writer) -> ContextManager[object]:
    """Only for the calls that must fail, so that a slow machine fails no other."""
    return mock.patch.object(out._connection.settings, "timeout", 0.01)


def interrupted(call: Callable[[], None], point: int) -> KeyboardInterrupt | None:
    """Interrupts the call at that one of the points where Python runs signal handlers, or returns None if it has fewer.

    Those are the start of a function, and the return of a built-in. Only the package's own and contextlib's count.
    """
    points = itertools.count()
    files = (rdmo.__path__[0], contextlib.__file__)

    def profile(frame: FrameType, event: str, _: object) -> None:
        is_finalizer = frame.f_code.co_name.startswith("<")  # Python ignores what a dying generator raises.
        if event in ("call", "c_return") and frame.f_code.co_filename.startswith(files) and not is_finalizer:
            if next(points) == point:
                raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        call()
    except KeyboardInterrupt as interrupt:
        return interrupt
    finally:
        sys.setprofile(None)
    return None


def fork(child: Callable[[], None]) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of a fork beside threads.
        pid = os.fork()
    if pid == 0:
        try:
            child()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    return pid
