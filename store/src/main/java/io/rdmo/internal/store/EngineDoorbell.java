package io.rdmo.internal.store;

import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.os.FutexWord;

/**
 * Lets a writer wake the engine thread that serves its target. While that thread is awake, ringing costs two loads. One
 * thread uses a doorbell at a time, and only while the target's directory is open.
 */
public final class EngineDoorbell {
    private final TargetStore target;
    private final Doorbells bells;
    private final long changesAddress;

    /** The directory's change count when the bell was chosen. Moving the target to another engine is a change. */
    private long changes;

    private long address;

    public EngineDoorbell(TargetStore target) {
        this.target = target;
        bells = target.directory().bells();
        changesAddress = bells.changesAddress();
        choose();
    }

    /** Call this after the release store that the worker waits for. */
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
