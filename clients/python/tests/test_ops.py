from __future__ import annotations

import array
import struct
from typing import Callable

import rdmo
from fixture import ADDRESS, Fixture


class OpsTest(Fixture):
    def test_each_op_is_numbered_and_writes_memory(self) -> None:
        shorts = array.array("H", [1, 2])
        numbers = [
            self.out.push("events", "é\r\n%d"),
            self.out.push("events", b""),
            self.out.push("events", b"--fence", fence=True),
            self.out.append("words", 0, "log", bytearray(b"head")),
            self.out.append("words", 8, "log", b"slice", slice=(100, 8)),
            self.out.add("words", 16, -3),
            self.out.scatter([("log", 200, memoryview(shorts)), ("log", 204, "x")], guard=("words", 24)),
        ]
        self.out.flush()

        self.assertEqual(numbers, [1, 2, 3, 4, 5, 6, 7])
        self.assertEqual(self.records(), ["é\r\n%d".encode(), b"", b"--fence"])
        self.assertEqual(self.target.read("words", 0, 32), struct.pack("<4q", 4, 5, -3, 2))
        self.assertEqual(self.target.read("log", 0, 4) + self.target.read("log", 100, 5), b"headslice")
        self.assertEqual(self.target.read_row("words", 24, "log", 200, 5), rdmo.Row(b"\1\0\2\0x", 2))

    def test_a_new_writer_resumes_after_the_last_request(self) -> None:
        self.out.add("words", 0, 1)
        self.out.close()
        again = self.writer(self.target, "sensor")

        self.assertEqual((again.last(), again.add("words", 0, 1, flush=True)), (1, 2))
        self.assertEqual(self.target.counter("words", 0), 2)
        self.assertRaisesRegex(rdmo.Unavailable, "closed", self.out.add, "words", 0, 1)

    def test_a_close_leaves_a_refusal_to_the_next_writer(self) -> None:
        self.out.add("words", 0, 1, when=("words", 0, 7))
        self.out.close()

        self.assertRaises(rdmo.Refused, self.writer(self.target, "sensor").flush)

    def test_results_and_conditions(self) -> None:
        self.out.add("words", 0, 5)

        self.assertEqual(self.out.with_result().add("words", 0, 1), rdmo.Result(2, "OK", 5))
        self.assertTrue(self.out.compare_and_swap("words", 0, 6, -1).is_applied)
        lost = self.out.compare_and_swap("words", 0, 6, 9)
        self.assertEqual(lost, rdmo.Result(4, "CONDITION_FAILED", -1))
        self.assertRaises(rdmo.Refused, lambda: lost.value)
        self.assertEqual(self.out.with_result().push("events", "a", when=("words", 0, -1)).value, 16)
        self.out.flush()

    def test_a_flush_reports_refusals_and_a_refusal_breaks_a_fence(self) -> None:
        self.out.add("words", 0, 1)
        with self.out.batch() as batch:
            batch.append("words", 8, "log", b"x", when=("words", 0, 7))
            batch.push("events", "done", fence=True)

        with self.assertRaises(rdmo.Refused) as raised:
            self.out.flush()
        refused = raised.exception
        self.assertEqual((refused.status, refused.number, refused.count), ("CONDITION_FAILED", 2, 2))
        self.out.flush()
        self.assertRaises(rdmo.Refused, self.out.add, "words", 0, 1, when=("words", 0, 7), flush=True)
        self.out.flush()
        self.assertEqual(self.out.push("events", "next", flush=True), 5)
        self.assertEqual(self.records(), [b"next"])

    def test_a_rejected_request_uses_no_number(self) -> None:
        calls: dict[str, Callable[[], object]] = {
            "UNKNOWN_REGION": lambda: self.out.push("absent", "x"),
            "WRONG_KIND": lambda: self.out.push("log", "x"),
            "MISALIGNED": lambda: self.out.add("words", 3, 1),
            "OUT_OF_BOUNDS": lambda: self.out.with_result().add("words", 4096, 1),
            "TOO_LARGE": lambda: self.out.append("words", 0, "log", bytes((8 << 20) + 1)),
        }
        for status, call in calls.items():
            with self.assertRaises(rdmo.Rejected) as raised:
                call()
            self.assertEqual(raised.exception.status, status)
        self.assertEqual(self.out.push("events", "x"), 1)

    def test_bad_arguments_are_refused_before_anything_is_sent(self) -> None:
        self.assertRaises(ValueError, self.out.push, "--fence", "x")
        self.assertRaises(ValueError, self.out.add, "words", 0, 2**63)
        self.assertRaises(ValueError, self.out.scatter, [])
        self.assertRaises(TypeError, self.out.push, "events", 5)
        self.assertRaises(TypeError, self.out.add, "words", 0, 1.5)
        self.assertRaises(rdmo.Rejected, self.out.scatter, [("log", 0, b"")] * 65537)
        self.assertRaises(ValueError, self.target.writer, "a/b")
        for address in ["", "unix:", "localhost", "localhost:0", "localhost:65536", "redis://:secret@localhost:1"]:
            self.assertRaisesRegex(ValueError, "^an address is HOST:PORT or unix:PATH, [^:]*$", rdmo.connect, address)
        self.assertRaises(ValueError, rdmo.connect, ADDRESS, timeout=0)
        self.assertEqual(self.out.last(), 0)

    def test_the_largest_payload_and_the_longest_scatter_are_taken(self) -> None:
        self.target.create("large", 8 << 20)
        self.out.append("words", 0, "large", b"a" * (8 << 20))
        self.out.scatter([("large", offset, b"b") for offset in range(65536)], flush=True)

        self.assertEqual(self.target.read("large", 65535, 2) + self.target.read("large", (8 << 20) - 1, 1), b"baa")

    def test_a_pipeline_keeps_order_and_copies_its_payloads(self) -> None:
        reused = bytearray(8)
        with self.out.pipeline() as pipeline:
            for number in range(11000):
                struct.pack_into("<q", reused, 0, number)
                pipeline.push("events", reused)
            self.assertGreater(self.out.last(), 9000)
            pipeline.with_result().add("words", 0, 4)
            pipeline.with_result().add("words", 0, 4)

        self.assertEqual(pipeline.results, [rdmo.Result(11001, "OK", 0), rdmo.Result(11002, "OK", 4)])
        self.assertEqual(self.records(), [struct.pack("<q", number) for number in range(11000)])
        self.assertRaises(ValueError, pipeline.push, "events", "late")

    def test_a_pipeline_stops_at_a_rejected_request(self) -> None:
        with self.out.pipeline() as pipeline:
            for ring in ["events", "absent", "events"]:
                pipeline.push(ring, ring)
            self.assertRaisesRegex(rdmo.Rejected, "requests 2 to 3 .* not enqueued: UNKNOWN_REGION", pipeline.send)
            self.assertRaises(ValueError, pipeline.push, "events", "after the gap")

        self.assertEqual(self.out.push("events", "next", flush=True), 2)
        self.assertEqual(self.records(), [b"events", b"next"])

    def test_a_pipeline_gets_its_own_failure_when_another_call_comes_between(self) -> None:
        with self.assertRaisesRegex(rdmo.Rejected, "requests 1001 to 1024 "), self.out.pipeline() as pipeline:
            for number in range(1, 1100):
                pipeline.add("absent" if number == 1001 else "words", 0, 1)
            self.assertEqual(self.out.add("words", 8, 1), 1001)

        self.assertEqual(self.out.with_result().add("words", 0, 1), rdmo.Result(1002, "OK", 1000))

    def test_when_its_block_raises_a_pipeline_sends_and_a_batch_does_not(self) -> None:
        with self.assertRaises(KeyError), self.out.pipeline() as pipeline, self.out.batch() as batch:
            pipeline.push("events", "pipelined")
            batch.push("events", "batched")
            raise KeyError
        self.out.flush()

        self.assertEqual(self.records(), [b"pipelined"])

    def test_a_batch_is_all_or_nothing(self) -> None:
        with self.assertRaises(rdmo.Rejected) as raised, self.out.batch() as batch:
            batch.add("words", 0, 100)
            batch.push("absent", "x")
        self.assertEqual(raised.exception.status, "UNKNOWN_REGION")

        with self.out.batch() as batch:
            for _ in range(4095):
                batch.add("words", 0, 1)
            batch.with_result().add("words", 0, 1)
            self.assertRaisesRegex(rdmo.Rejected, "TOO_LARGE", batch.add, "words", 0, 1)
        self.assertEqual(batch.results, [rdmo.Result(4096, "OK", 4095)])

    def test_a_batch_is_limited_even_without_payload(self) -> None:
        with self.assertRaisesRegex(rdmo.Rejected, "^TOO_LARGE a batch"), self.out.batch() as batch:
            for _ in range(3):
                batch.scatter([("l" * 64, 0, b"")] * 65536)

    def test_a_batch_that_nothing_would_send_takes_no_request(self) -> None:
        self.assertRaisesRegex(ValueError, "with block", self.out.batch().add, "words", 0, 1)
