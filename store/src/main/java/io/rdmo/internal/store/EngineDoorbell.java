package io.rdmo.internal.store;

import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.os.FutexWord;

/**
 * How a writer wakes the thread that serves its target. While that thread is awake, a ring is two loads. One thread uses
 * it at a time, and only while the target's directory is open.
 */
public final class EngineDoorbell {
    private final TargetStore target;
    private final Doorbells bells;
    private final long changesAddress;

    /** The directory's changes when the bell was chosen. To give the target another thread is such a change. */
    private long changes;

    private long address;

    public EngineDoorbell(TargetStore target) {
        this.target = target;
        bells = target.directory().bells();
        changesAddress = bells.changesAddress();
        choose();
    }

    /** Call it after the release store that the worker waits for. */
    public void ring() {
        if (RawMemory.acquireLong(changesAddress) != changes || FutexWord.hasSleeper(RawMemory.acquireInt(address))) {
            choose().ring();
        }
    }

    private FutexWord choose() {
        // Read first, so a change between the two reads only makes the next ring choose again.
        changes = bells.changes();
        FutexWord signal = bells.engine(target.control().engine());
        address = signal.address();
        return signal;
    }
}
