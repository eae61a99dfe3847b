"""One round of resp-python: writes the numbers from FIRST, as records of 64 digits, and prints records a second."""

from __future__ import annotations

import sys
import time
from typing import Any

import redis

import rdmo

PIPELINE = 1024  # as in rdmo's own


def push(port: int, records: list[bytes]) -> None:
    with rdmo.connect(f"127.0.0.1:{port}", "bench").writer("producer") as out, out.pipeline() as pipeline:
        for record in records:
            pipeline.push("ring", record)


def xadd(port: int, records: list[bytes]) -> None:
    pipeline: Any = redis.Redis("127.0.0.1", port).pipeline(transaction=False)
    for first in range(0, len(records), PIPELINE):
        for record in records[first:first + PIPELINE]:
            pipeline.xadd("ring", {"p": record})
        pipeline.execute()


def main(system: str, port: str, first: str, count: str) -> None:
    records = [b"%064d" % (int(first) + record) for record in range(int(count))]
    start = time.perf_counter()
    {"rdmo": push, "redis": xadd}[system](int(port), records)
    print(len(records) / (time.perf_counter() - start))


if __name__ == "__main__":
    main(*sys.argv[1:])
