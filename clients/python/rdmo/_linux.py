# SPDX-License-Identifier: Apache-2.0
"""What the readers need of the kernel and the processor, and Python does not offer.

Python has no fences, so the readers are sound only on x86-64, where every load acquires and every store releases.

Shared words are touched only as items of a memoryview of their own width, which CPython moves with one instruction.
The struct module will not do: pack_into zeroes its target first, and explicit byte orders go a byte at a time.
"""

from __future__ import annotations

import ctypes
import errno
import functools
import mmap
import os
import platform
import struct
import sys
from typing import Callable

from ._errors import Unsupported

# Linux on x86-64.
FLOCK = struct.Struct("hhqqi4x")
F_OFD_GETLK = 36
F_OFD_SETLK = 37
_STATX = struct.Struct("I76xQI164x")  # the mask, and the time of birth
_STATX_BTIME = 0x800
_AT_EMPTY_PATH = 0x1000
_SYS_MPROTECT = 10
_SYS_STATX = 332
_SYS_FUTEX = 202
FUTEX_WAIT = 0
FUTEX_WAKE = 1
FUTEX_WAKE_OP = 5
FUTEX_OP_OR = 2
_COMPARE_AND_SWAP = bytes.fromhex(
    "48 89 f0"  # mov rax, rsi
    "f0 48 0f b1 17"  # lock cmpxchg [rdi], rdx
    "c3"  # ret
)

_syscall = ctypes.CDLL(None, use_errno=True).syscall
_syscall.argtypes = [ctypes.c_long] * 7
_syscall.restype = ctypes.c_long


def require_sound_machine() -> None:
    found = (platform.python_implementation(), sys.platform, platform.machine(), 8 * struct.calcsize("P"))
    if found != ("CPython", "linux", "x86_64", 64):
        raise Unsupported(
            "Python has no memory fences, so a reader needs 64-bit CPython on x86-64 Linux, and this is "
            f"{found[3]}-bit {found[0]} on {found[2]} {found[1]}: use rdmo.h or the Java client"
        )


def open_at_once(path: str, flags: int) -> int:
    """Opening a named pipe by mistake must not hang."""
    return os.open(path, flags | os.O_NONBLOCK)


def words(view: memoryview) -> memoryview:
    return view[:len(view) & -8].cast("Q")


def futex(*arguments: int) -> None:
    if _syscall(_SYS_FUTEX, *arguments) < 0:
        cause = ctypes.get_errno()
        if cause not in (errno.EAGAIN, errno.ETIMEDOUT, errno.EINTR):
            raise OSError(cause, f"futex: {os.strerror(cause)}")


@functools.lru_cache(maxsize=None)
def compare_and_swap() -> Callable[[int, int, int], int]:
    """A function of an address, an expected word and a new word, which returns the word found. It is a full fence.

    Named readers share the head, and neither Python, the C library nor the kernel offers this instruction.
    """
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    page.write(_COMPARE_AND_SWAP)
    code = ctypes.c_char.from_buffer(page)
    if _syscall(_SYS_MPROTECT, ctypes.addressof(code), mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_EXEC, 0, 0, 0) < 0:
        raise Unsupported(
            f"named readers need one page of executable memory ({os.strerror(ctypes.get_errno())}): allow that, as "
            "with MemoryDenyWriteExecute=no, or use rdmo.h or the Java client"
        )
    # The cast keeps the page alive.
    return ctypes.cast(ctypes.pointer(code), ctypes.PYFUNCTYPE(*[ctypes.c_uint64] * 4))


def boot_id() -> int:
    """The two halves of the kernel's boot id, XORed, with the low bit set. Returns 0 if the id is unreadable."""
    try:
        with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
            high, low = divmod(int(file.read().replace("-", ""), 16), 2**64)
    except OSError:
        return 0
    return (high ^ low) | 1


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass
    except (ProcessLookupError, OverflowError):
        return False
    return pid != 0


def describe_process(pid: int) -> str:
    return f"process {pid}" if _is_alive(pid) else "in another container, or forked by an earlier reader"


def birth_nanos(descriptor: int) -> int:
    """When an open file was created, in nanoseconds, or 0 if that is not known. On Linux, os.stat does not say."""
    path, about = ctypes.create_string_buffer(1), ctypes.create_string_buffer(_STATX.size)
    _syscall(_SYS_STATX, descriptor, ctypes.addressof(path), _AT_EMPTY_PATH, _STATX_BTIME, ctypes.addressof(about), 0)
    mask, seconds, nanoseconds = _STATX.unpack(about.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0
