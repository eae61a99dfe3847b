package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rdmo.internal.memory.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** The time of the kernel's last tick: a few milliseconds behind, and far cheaper to read. Not thread-safe. */
public final class CoarseClock {
    private static final int CLOCK_REALTIME_COARSE = 5;

    private final MemorySegment timespec = Arena.ofAuto().allocate(JAVA_LONG, 2);
    private final long address = timespec.address();

    /** Milliseconds since 1970. */
    public long millis() {
        try {
            Libc.clockGettime(CLOCK_REALTIME_COARSE, address);
            return RawMemory.getLong(address) * 1000 + RawMemory.getLong(address + Long.BYTES) / 1_000_000;
        } finally {
            Reference.reachabilityFence(timespec);
        }
    }
}
