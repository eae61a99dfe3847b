"""Lets a test call the package: one command a line, its fields apart by tabs. driver.c gives the same answers."""

from __future__ import annotations

import contextlib
import ctypes
import os
import platform
import signal
import sys

import rdmo

FAILURES: dict[type[Exception], str] = {
    TimeoutError: "timeout",
    rdmo.Dropped: "dropped",
    rdmo.Busy: "busy",
    rdmo.Damaged: "damaged",
    rdmo.Unsupported: "unsupported",
    rdmo.Held: "held",
    rdmo.Restored: "restored",
    rdmo.Forked: "forked",
    rdmo.NeedsName: "needs-name",
    rdmo.NoSuchReader: "no-reader",
    ValueError: "invalid",
    IndexError: "outside",
    OSError: "system",
}


class Driver:
    ring: rdmo.Ring
    guards: rdmo.Region
    table: rdmo.Region

    # Kept, so that a ring is closed while a payload still refers to it.
    record: rdmo.Record | None

    def readers_create(self, path: str, name: str, start: str) -> None:
        rdmo.create_reader(path, name, at_tail=start == "tail")
        print("done")

    def readers_list(self, path: str) -> None:
        readers = rdmo.list_readers(path)
        print("readers", *(f"{name}@{at}+{lag}{'*' if attached else ''}" for name, at, lag, attached in readers))

    def readers_drop(self, path: str, name: str) -> None:
        print("done" if rdmo.drop_reader(path, name) else "no-reader: none")

    def readers_churn(self, path: str, name: str) -> None:
        """Creates and drops a reader until the process is killed."""
        print("churning", flush=True)
        while True:
            with contextlib.suppress(rdmo.Busy):
                rdmo.create_reader(path, name)
                rdmo.drop_reader(path, name)

    def open(self, path: str, name: str | None = None) -> None:
        self.ring = rdmo.Ring(path, name)
        print("generation", self.ring.generation, "at", self.ring.position)

    def next(self, timeout_ms: str) -> None:
        self.record = self.ring.next(int(timeout_ms) / 1000)
        if self.record is None:
            raise TimeoutError("timed out")
        print(self.record.position, self.record.endpoint, self.record.payload.hex())

    def consume(self, timeout_ms: str, count: str) -> None:
        for _ in range(int(count)):
            self.next(timeout_ms)
            sys.stdout.flush()
            self.ring.release()

    def release(self) -> None:
        self.ring.release()
        print("at", self.ring.position)

    def release_to(self, position: str) -> None:
        self.ring.release(int(position))
        print("at", self.ring.position)

    def close(self) -> None:
        self.ring.close()
        print("closed")

    def fork(self) -> None:
        """The child tries to be the reader. Then both live on until they are killed."""
        if os.fork() == 0:
            for attempt in (self.ring.next, self.ring.release):
                try:
                    print(attempt(), flush=True)
                except rdmo.Forked as failure:
                    print("forked:", failure, flush=True)
            # The JVM does not see the parent's end while another process has its output open.
            os.closerange(1, 3)
        signal.pause()

    def map(self, guards: str, table: str) -> None:
        self.guards = rdmo.Region(guards)
        self.table = rdmo.Region(table)
        print("mapped")

    def read(self, guard: str, offset: str, length: str, timeout_ms: str) -> rdmo.Row:
        return rdmo.read_row(self.guards, int(guard), self.table, int(offset), int(length), int(timeout_ms) / 1000)

    def row(self, *where: str) -> None:
        row = self.read(*where)
        print(row.version, row.data.hex())

    def watch(self, guard: str, offset: str, length: str, timeout_ms: str, versions: str, reads: str) -> None:
        """Reads at least so many versions and rows, and counts those of mixed bytes."""
        versions_left, reads_left, last, torn = int(versions), int(reads), 0, 0
        while versions_left > 0 or reads_left > 0:
            data, version = self.read(guard, offset, length, timeout_ms)
            torn += data[1:] != data[:-1]
            versions_left -= version != last
            reads_left -= 1
            last = version
        print(torn, "torn")

    def forbid_new_code(self) -> None:
        """Does what systemd's MemoryDenyWriteExecute does, on Linux 6.3 and later."""
        pr_set_mdwe, refuse_exec_gain = 65, 1
        print("forbidden" if ctypes.CDLL(None).prctl(pr_set_mdwe, refuse_exec_gain, 0, 0, 0) == 0 else "cannot")

    def pretend(self, machine: str) -> None:
        platform.machine = lambda: machine
        print("on", machine)


def main() -> None:
    driver = Driver()
    for line in sys.stdin:
        command, *fields = line.rstrip("\n").split("\t")
        try:
            getattr(driver, command.replace("-", "_"))(*fields)
        except tuple(FAILURES) as failure:
            print(next(name for kind, name in FAILURES.items() if isinstance(failure, kind)) + ":", failure)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
