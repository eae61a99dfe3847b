package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The time of the kernel's last tick: a few milliseconds behind, and far cheaper to read. One thread uses it. */
public final class CoarseClock {
    private static final int CLOCK_REALTIME_COARSE = 5;

    private final MemorySegment timespec = Arena.ofAuto().allocate(JAVA_LONG, 2);

    /** Milliseconds since 1970. */
    public long millis() {
        Libc.clockGettime(CLOCK_REALTIME_COARSE, timespec.address());
        return timespec.get(JAVA_LONG, 0) * 1000 + timespec.get(JAVA_LONG, Long.BYTES) / 1_000_000;
    }
}
