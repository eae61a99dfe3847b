package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A caller's memory, registered by {@link Adapter#register} until it is closed or the adapter is reset. Close it
 * before freeing the memory.
 *
 * <p>Closing stops new transfers by peers, but on tcp <b>one that has begun runs on</b>: the key is checked only at
 * its start. So free the memory only once the peer has said that it is done, or after {@link Adapter#reset}.
 */
public final class Registration extends Operand {
    private final MemorySegment bytes;
    private final NativeRegistration registered;
    private final long offset;
    private final @Nullable CachedSpan span;
    private int inFlight;
    private boolean closed;

    Registration(MemorySegment bytes, NativeRegistration registered, long offset, @Nullable CachedSpan span) {
        this.bytes = bytes;
        this.registered = registered;
        this.offset = offset;
        this.span = span;
    }

    @Override
    public MemorySegment bytes() {
        return bytes;
    }

    /** What a peer calls the first byte; the others follow on. By provider, it is an offset or a virtual address. */
    public long remoteAddress() {
        return registered.remoteBase() + offset;
    }

    /** The key for a peer's writes and reads. Inside a {@link CachedSpan} it opens the whole span. */
    public long key() {
        return registered.key();
    }

    /** False once this, its span or its adapter is closed, or the adapter is reset. */
    boolean isValid() {
        return !closed && registered.isOpen();
    }

    /**
     * Closing it again, or after a reset, does nothing.
     *
     * @throws IllegalStateException if an operation in flight uses it: wait for the token, or reset the adapter
     */
    @Override
    public void close() {
        if (inFlight > 0) {
            throw new IllegalStateException(inFlight + " operations in flight still use this memory");
        }
        if (closed) {
            return;
        }
        closed = true;
        if (span == null) {
            registered.close();
        } else {
            span.leave(registered);
        }
    }

    @Override
    long descriptor(Port port) {
        if (!isValid() || !registered.port().equals(port) || !bytes.scope().isAlive()) {
            throw new IllegalStateException(
                    "the registration is closed, freed, from before a reset or another adapter's");
        }
        return registered.descriptor();
    }

    @Override
    void started() {
        count(1);
    }

    @Override
    void finished() {
        count(-1);
    }

    private void count(int operations) {
        inFlight += operations;
        if (span != null) {
            span.count(operations);
        }
    }
}
