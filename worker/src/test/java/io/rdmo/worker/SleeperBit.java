package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.eventually;

import io.rdmo.internal.memory.Atomics;
import java.lang.foreign.MemorySegment;

/** Looks at a signal's word. A sleeper looks again unasked, so its return alone does not show that it was woken. */
final class SleeperBit {
    private SleeperBit() {}

    static void awaitSet(MemorySegment file, long signal) {
        eventually().until(() -> Atomics.acquireInt(file, signal) == 1);
    }

    /** Only a ring that finds a sleeper raises the word above its low bit. */
    static void awaitRung(MemorySegment file, long signal) {
        eventually().until(() -> Atomics.acquireInt(file, signal) > 1);
    }
}
