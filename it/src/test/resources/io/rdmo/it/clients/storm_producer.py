"""Sends requests until its input ends. Its arguments are a socket, its id, and its style, which is also its name.

Request N adds N to the producer's counter if N is a multiple of 4. Otherwise it appends the id and N to the log.
"""

from __future__ import annotations

import select
import struct
import sys
from typing import Any, Iterator

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

import rdmo

SOCKET, ID, STYLE = sys.argv[1], int(sys.argv[2]), sys.argv[3]
COUNTER = 8 * ID


def runs(last: int, length: int) -> Iterator[range]:
    """Says that a run is safe when the next is asked for."""
    print("resumed", last, flush=True)
    while not select.select([sys.stdin], [], [], 0.005)[0]:
        yield range(last + 1, last + 1 + length)
        last += length
        print("safe", last, flush=True)


def send(out: rdmo.Requests[Any], numbers: range) -> None:
    for number in numbers:
        if number % 4:
            out.append("words", 0, "log", struct.pack("<qq", ID, number))
        else:
            out.add("words", COUNTER, number)


def with_writer() -> None:
    try:
        write()
    except rdmo.Rejected as rejected:
        # The killed process's last requests were still on their way when this one resumed.
        if rejected.status != "NUMBER_USED":
            raise
        with_writer()


def write() -> None:
    with rdmo.connect(f"unix:{SOCKET}", timeout=120).writer(STYLE) as out:
        for numbers in runs(out.last(), {"calls": 4, "pipelines": 100, "batches": 20}[STYLE]):
            if STYLE == "calls":
                send(out, numbers)
            elif STYLE == "pipelines":
                with out.pipeline() as pipeline:
                    send(pipeline, numbers)
            else:
                with out.batch() as batch:
                    send(batch, numbers)
        out.flush()


def with_stock_client() -> None:
    """Only redis-py itself resends after a lost connection."""
    seconds: Any = 0.01  # The stubs take only whole seconds.
    options: dict[str, Any] = {
        "retry": Retry(ConstantBackoff(seconds), 12000),
        "retry_on_error": [redis.ConnectionError, redis.TimeoutError],
    }
    client: Any = redis.Redis(unix_socket_path=SOCKET, single_connection_client=True, **options)
    endpoint = f"default/{STYLE}"
    for numbers in runs(client.execute_command("RDMO.LAST", endpoint), 4):
        for number in numbers:
            if number % 4:
                command = ["RDMO.APPEND", endpoint, number, "words", 0, "log", struct.pack("<qq", ID, number)]
            else:
                command = ["RDMO.ADD", endpoint, number, "words", COUNTER, number]
            assert client.execute_command(*command) == number
    client.execute_command("RDMO.FLUSH", endpoint)


if __name__ == "__main__":
    (with_stock_client if STYLE == "stock" else with_writer)()
