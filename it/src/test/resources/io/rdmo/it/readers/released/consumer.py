"""Opens a ring with the released rdmo.py, and drains it at each line of input. consumer.c gives the same answers."""

import sys

import released_rdmo


class Ring(released_rdmo.Ring):
    def _become_reader(self) -> None:
        """The module has checked the ring's version, and is about to lock the ring. The test decides when it may."""
        print("locking", flush=True)
        sys.stdin.readline()
        super()._become_reader()


def main() -> None:
    try:
        ring = Ring(sys.argv[1])
    except released_rdmo.Error as refusal:
        print("refused:", refusal)
        return
    while True:
        payloads = []
        while record := ring.next():
            payloads.append(str(record.payload, "utf-8"))
            ring.release()
        print("read", *payloads, flush=True)
        if not sys.stdin.readline():
            return


if __name__ == "__main__":
    main()
