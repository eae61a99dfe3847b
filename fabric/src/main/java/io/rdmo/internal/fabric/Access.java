package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/** What peers that know the key may do to registered memory. The local adapter can always use it as an operand. */
public enum Access {
    LOCAL(0),
    REMOTE_READ(Abi.FI_REMOTE_READ),
    REMOTE_READ_WRITE(Abi.FI_REMOTE_READ | Abi.FI_REMOTE_WRITE);

    private final long remote;

    Access(long remote) {
        this.remote = remote;
    }

    /** A device cannot pin read-only pages for writing, so read-only memory can only be the source of a write. */
    long flags(MemorySegment memory) {
        return remote | Abi.FI_WRITE | (memory.isReadOnly() ? 0 : Abi.FI_READ);
    }

    void check(MemorySegment memory) {
        if (!memory.isNative() || memory.byteSize() == 0 || !memory.scope().isAlive()) {
            throw new IllegalArgumentException("only live native memory of at least one byte can be registered");
        }
        if (this == REMOTE_READ_WRITE && memory.isReadOnly()) {
            throw new IllegalArgumentException("read-only memory cannot be exposed for writing");
        }
    }
}
