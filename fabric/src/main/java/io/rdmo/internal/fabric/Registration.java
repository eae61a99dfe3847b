package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A caller's memory, registered by {@link Adapter#register} until the registration or the adapter is closed.
 * Close the registration before freeing the memory.
 *
 * <p>Closing stops new transfers by peers, but on tcp <b>a transfer that has begun continues</b>: the key is checked
 * only at the start. So free the memory only once the peer has said that it is done, or after {@link Adapter#close}.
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

    /** The address by which a peer names the first byte: an offset or a virtual address, depending on the provider. */
    public long remoteAddress() {
        return registered.remoteBase() + offset;
    }

    /** The key for a peer's writes and reads. Inside a {@link CachedSpan}, the key grants access to the whole span. */
    public long key() {
        return registered.key();
    }

    /** False once this registration, its span or its adapter is closed. */
    boolean isValid() {
        return !closed && registered.isOpen();
    }

    /**
     * Ends the registration. Closing again, or after the adapter, does nothing.
     *
     * @throws IllegalStateException if an operation in flight uses the memory: wait for the token, or close the adapter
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
            throw new IllegalStateException("the registration is closed, freed or another adapter's");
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
