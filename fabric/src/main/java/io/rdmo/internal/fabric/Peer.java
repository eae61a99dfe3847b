package io.rdmo.internal.fabric;

/** A remote adapter, valid from {@link Adapter#insert} until the local adapter is closed. */
public final class Peer {
    private final Port port;
    private final long handle;

    Peer(Port port, long handle) {
        this.port = port;
        this.handle = handle;
    }

    /** The peer's {@code fi_addr_t}. libfabric does not validate the handle, so a foreign one must never reach it. */
    long handle(Port user) {
        if (!port.equals(user)) {
            throw new IllegalStateException("the peer was inserted in another adapter");
        }
        return handle;
    }
}
