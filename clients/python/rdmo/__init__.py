# SPDX-License-Identifier: Apache-2.0
"""Writes to an rdmo worker exactly once, and reads its rings and regions in place, with no JVM.

docs/clients.md describes the writer, which needs redis-py. docs/readers.md describes the readers, which need only a
region's file, and CPython on x86-64 Linux.
"""

from ._batches import Batch, Pipeline
from ._errors import (
    Busy, Damaged, Dropped, Error, Forked, Held, NeedsName, NoSuchReader, Pending, Refused, Rejected, Restored,
    Unavailable, UnknownOutcome, Unsupported,
)
from ._named_readers import create_reader, drop_reader, list_readers
from ._region import Region, Row, read_row
from ._requests import Requests, Result
from ._ring import Record, Ring
from ._ring_file import Reader
from ._target import RegionInfo, RemoteRecord, Target, connect
from ._writer import Writer

__all__ = [
    "Batch", "Busy", "Damaged", "Dropped", "Error", "Forked", "Held", "NeedsName", "NoSuchReader", "Pending",
    "Pipeline", "Reader", "Record", "Refused", "Region", "RegionInfo", "Rejected", "RemoteRecord", "Requests",
    "Restored", "Result", "Ring", "Row", "Target", "Unavailable", "UnknownOutcome", "Unsupported", "Writer", "connect",
    "create_reader", "drop_reader", "list_readers", "read_row",
]
