package io.rdmo.internal.link;

/** What one side of a link does, which sizes its pools over libfabric. Each buffer has 64 KiB, and is pinned on an RDMA device. */
public enum Role {
    SENDS_BULK(8, 24),
    RECEIVES_BULK(28, 4),
    SERVES_MEMORY(8, 4);

    /** Receive buffers that are not granted as credit, and so stay free for messages that need no credit. */
    private static final int SPARE_BUFFERS = 4;

    final int receiveBuffers;
    final int transmitBuffers;

    Role(int receiveBuffers, int transmitBuffers) {
        this.receiveBuffers = receiveBuffers;
        this.transmitBuffers = transmitBuffers;
    }

    static int window(int receiveBuffers) {
        return Math.max(1, receiveBuffers - SPARE_BUFFERS);
    }
}
