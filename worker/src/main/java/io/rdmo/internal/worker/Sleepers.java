package io.rdmo.internal.worker;

import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.Signal;
import io.rdmo.internal.store.Control;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Wakes the owners who wait for a word or for a ring's records. The engine's thread owns it. */
final class Sleepers implements MappedMemory.Publications {
    private final Control control;

    /** By the slot of the ring's generation. */
    private final @Nullable Signal[] rings = new Signal[RegionShape.SLOTS];

    /** A bit for each of the target's word signals that is still to be rung. */
    private long due;

    Sleepers(Control control) {
        this.control = control;
    }

    void attach(RegionShape region, MemorySegment bytes) {
        rings[RegionShape.slot(region.generation())] =
                region.kind() == RegionShape.Kind.RING ? new Signal(bytes, RingLayout.SIGNAL) : null;
    }

    @Override
    public void published(int generation, long offset) {
        Signal ring = rings[RegionShape.slot(generation)];
        if (ring == null) {
            due |= 1L << Control.signalOf(generation, offset);
        } else if (offset == RingLayout.TAIL) {
            ring.ring();
        }
    }

    /** Follows a group. */
    void wake() {
        for (; due != 0; due &= due - 1) {
            control.wordSignal(Long.numberOfTrailingZeros(due)).ring();
        }
    }
}
