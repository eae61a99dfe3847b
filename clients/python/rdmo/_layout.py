# SPDX-License-Identifier: Apache-2.0
"""Where things are in a ring's file. docs/readers.md describes the format."""

# Offsets in a ring's file.
VERSION = 8
CAPACITY = 16
GENERATION = 24
DROPPED = 32
HELD = 36
PLAIN_READER_PID = 40
TARGET = 48
SIZE = 56
TAIL = 64
UNFORCED_BOOT = 80
WRITTEN_INODE = 88
WRITTEN_BIRTH = 96
HEAD = 128
GIVEN = 136
READER_PID = 144
SIGNAL = 192
DATA = 256

# Offsets in the table of named readers, and in each of its slots.
IN_USE = 16
PLACEMENTS = 24
FIRST_SLOT = 128
SLOT_POSITION = 0
SLOT_GIVEN = 8
SLOT_PID = 16
SLOT_NAME = 64
SLOT_BYTES = 128

MAX_READERS = 64
MAX_NAME = 64
TABLE_START = b"RDMONAME\1\0\0\0\0\0\0\0"
TABLE_BYTES = FIRST_SLOT + MAX_READERS * SLOT_BYTES
TABLE_ALIGNMENT = 65536
VERSION_2 = 2 << 32 | 2  # the version is there twice
NAMED = 5  # the low bits of the head while the ring has named readers
TO_OLDEST = 1  # the position of a new reader, until it is placed
TO_TAIL = 3

SMALLEST_RING = 512
FRAME_BYTES = 8
LENGTH_BITS = 24
SKIP = 2**64 - 1
SLEEPER = 1
READER_LOCK = 0
WRITER_LOCK = 2
TABLE_LOCK = 3
FIRST_SLOT_LOCK = 64
