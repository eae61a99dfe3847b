from __future__ import annotations

import os
import subprocess
import sys

import rdmo
from fixture import Fixture


class ReadsTest(Fixture):
    def test_regions_are_listed_and_open_by_name(self) -> None:
        self.out.scatter([("log", 8, "price")], guard=("log", 0), flush=True)

        listed = sorted((region.name, region.size, region.is_ring) for region in self.target.regions())
        self.assertEqual(listed, [("events", 1 << 20, True), ("log", 4096, False), ("words", 4096, False)])
        with self.target.region("log") as log:
            self.assertEqual(rdmo.read_row(log, 0, log, 8, 5, timeout=1), rdmo.Row(b"price", 2))
        self.assertRaisesRegex(rdmo.Rejected, "UNKNOWN_REGION", self.target.region, "absent")
        self.assertRaisesRegex(rdmo.Rejected, "WRONG_KIND", self.target.region, "events")
        self.assertRaisesRegex(rdmo.Rejected, "WRONG_KIND", self.target.ring, "log")

    def test_an_array_is_the_live_memory_and_outlasts_its_region(self) -> None:
        with self.target.region("words") as words:
            counts, part = words.array("<i8"), words.array("<i8", offset=16, count=2)
            self.assertRaises(IndexError, words.array, "<i8", 8, 512)
            self.assertRaises(IndexError, words.array, "<i8", 0, -1)
            self.assertRaises(IndexError, words.array, "<i8", 4097)
        self.out.add("words", 24, -7, flush=True)

        self.assertEqual((counts.shape, counts[3], list(part)), ((512,), -7, [0, -7]))
        self.assertRaises(ValueError, counts.fill, 1)

    def test_a_named_reader_reads_through_the_worker(self) -> None:
        self.target.create_reader("events", "audit")
        self.out.push("events", "a")
        self.out.push("events", "b", flush=True)
        self.target.create_reader("events", "late", at_tail=True)

        first, second = rdmo.RemoteRecord(16, "sensor", b"a"), rdmo.RemoteRecord(32, "sensor", b"b")
        self.assertEqual(self.target.next("events", "audit", count=1), [first])
        self.assertEqual(self.target.next("events", "audit", after=16), [second])
        self.target.release("events", "audit", 16)
        self.assertEqual(self.target.next("events", "audit", timeout=60), [second])
        self.assertEqual(self.target.next("events", "late", timeout=0.01), [])

    def test_reading_a_file_needs_neither_redis_nor_numpy(self) -> None:
        self.out.push("events", "plain", flush=True)
        path = next(region.path for region in self.target.regions() if region.is_ring)
        program = (
            "import sys; sys.modules.update(redis=None, numpy=None); import rdmo; "
            f"print(bytes(rdmo.Ring({path!r}).next().payload)); rdmo.connect('unix:x').regions()"
        )

        # -S leaves out every package that is not installed beside rdmo.
        ran = subprocess.run(
            [sys.executable, "-BS", "-c", program],
            env={"PYTHONPATH": os.path.dirname(rdmo.__path__[0])}, capture_output=True, text=True,
        )
        self.assertEqual(ran.stdout, "b'plain'\n")
        self.assertIn("ImportError: rdmo needs redis-py", ran.stderr)
