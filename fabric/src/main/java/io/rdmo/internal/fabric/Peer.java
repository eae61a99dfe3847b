package io.rdmo.internal.fabric;

/** A remote adapter, valid from {@link Adapter#insert} until this handle is closed or the local adapter is reset. */
public final class Peer implements AutoCloseable {
    private final Peers peers;
    private final Peers.Entry entry;
    private boolean closed;

    Peer(Peers peers, Peers.Entry entry) {
        this.peers = peers;
        this.entry = entry;
    }

    /** The peer's {@code fi_addr_t}. libfabric does not validate the handle, so a stale one must never reach it. */
    long handle(Peers current) {
        if (closed || !peers.equals(current)) {
            throw new IllegalStateException("the peer is closed, or was inserted before a reset or in another adapter");
        }
        return entry.handle;
    }

    /** Removes the peer, on the adapter's thread. Closing it again, or after a reset, does nothing. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            peers.release(entry);
        }
    }
}
