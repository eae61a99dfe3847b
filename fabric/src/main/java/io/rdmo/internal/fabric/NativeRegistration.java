package io.rdmo.internal.fabric;

import io.rdmo.internal.fabric.Abi.FidMr;
import java.lang.foreign.MemorySegment;

/** A {@code fid_mr}: memory as libfabric knows it. Closing the port also closes the registration. */
final class NativeRegistration {
    private final Port port;
    private final long handle;
    private final long descriptor;
    private final long key;
    private final boolean isVirtual;

    /** Held so that the collector does not free an automatic arena under the provider. */
    private final MemorySegment memory;

    private boolean open = true;

    NativeRegistration(Port port, long handle, MemorySegment memory, boolean isVirtual) {
        this.port = port;
        this.handle = handle;
        this.memory = memory;
        this.isVirtual = isVirtual;
        descriptor = Native.getLong(handle + FidMr.MEM_DESC);
        key = Native.getLong(handle + FidMr.KEY);
    }

    Port port() {
        return port;
    }

    long descriptor() {
        return descriptor;
    }

    long key() {
        return key;
    }

    /** The address by which a peer names the first byte. */
    long remoteBase() {
        return isVirtual ? memory.address() : 0;
    }

    boolean isOpen() {
        return open;
    }

    void close() {
        if (open && release() < 0) {
            throw new IllegalStateException("libfabric cannot deregister this memory, so it must not be freed");
        }
    }

    /** Returns 0 or a negated error number. */
    int release() {
        open = false;
        return port.deregister(this, handle);
    }
}
