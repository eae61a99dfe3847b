package io.rdmo.internal.worker;

import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RegionTable;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.RingHeader;
import java.lang.foreign.MemorySegment;

/** Wakes the owners who wait for a word or for a ring's records. The engine's thread owns it. */
final class OwnerWaker implements MappedMemory.Publications {
    private final Control control;

    private final RegionTable<FutexWord> rings = new RegionTable<>();

    /** A bit for each of the target's word signals that is still to be rung. */
    private long due;

    OwnerWaker(Control control) {
        this.control = control;
    }

    void attach(RegionShape region, MemorySegment bytes) {
        if (region.kind() == RegionShape.Kind.RING) {
            rings.put(region.generation(), RingHeader.signal(bytes));
        }
    }

    void detach(int generation) {
        rings.remove(generation);
    }

    @Override
    public void published(int generation, long offset) {
        FutexWord ring = rings.get(generation);
        if (ring == null) {
            due |= 1L << Control.signalOf(generation, offset);
        } else if (offset == RingLayout.TAIL) {
            ring.ring();
        }
    }

    /** The engine calls this after each group. */
    void wake() {
        for (; due != 0; due &= due - 1) {
            control.wordSignal(Long.numberOfTrailingZeros(due)).ring();
        }
    }
}
