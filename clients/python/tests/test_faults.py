from __future__ import annotations

import operator
import os
import signal
import threading
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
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
