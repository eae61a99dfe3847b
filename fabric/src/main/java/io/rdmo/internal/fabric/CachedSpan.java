package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A caller's promise, from {@link Adapter#keep}, that some memory stays allocated until this handle is closed. Operands
 * inside the span share one registration, made at first use and again after an eviction. So a key given to a
 * peer may grant access to the whole span until the handle is closed. Only the adapter's thread uses a span.
 */
public final class CachedSpan implements AutoCloseable {
    private final SpanCache cache;
    private final MemorySegment memory;
    private final Access access;
    private @Nullable NativeRegistration registered;
    private int users;
    private int inFlight;

    CachedSpan(SpanCache cache, MemorySegment memory, Access access) {
        this.cache = cache;
        this.memory = memory;
        this.access = access;
    }

    /**
     * Invalidates the key, and every {@link Registration} inside the span. Call it before freeing the memory. A peer's
     * transfer that has begun may still continue: see {@link Registration}.
     *
     * @throws IllegalStateException if an operation in flight uses the span: wait for the token, or close the adapter
     */
    @Override
    public void close() {
        if (inFlight > 0) {
            throw new IllegalStateException(inFlight + " operations in flight still use this memory");
        }
        cache.remove(this);
        evict();
    }

    /** Whether the operand may share this span's key. Access must match, unless it is local: no peer gets that key. */
    boolean serves(MemorySegment operand, Access wanted) {
        long offset = operand.address() - memory.address();
        return offset >= 0
                && offset <= memory.byteSize() - operand.byteSize()
                && (wanted == access || wanted == Access.LOCAL)
                && (operand.isReadOnly() || !memory.isReadOnly());
    }

    boolean isFreed() {
        return !memory.scope().isAlive();
    }

    boolean isRegistered() {
        return registered != null && registered.isOpen();
    }

    boolean isIdle() {
        return users == 0;
    }

    long bytes() {
        return memory.byteSize();
    }

    Registration share(Port port, MemorySegment operand) throws FabricException {
        if (registered == null || !registered.isOpen()) {
            registered = port.register(memory, access.flags(memory));
            users = 0;
        }
        users++;
        return new Registration(operand, registered, operand.address() - memory.address(), this);
    }

    void leave(NativeRegistration used) {
        if (used.equals(registered)) {
            users--;
        }
    }

    void count(int operations) {
        inFlight += operations;
    }

    void evict() {
        if (registered != null) {
            registered.close();
            registered = null;
        }
    }
}
