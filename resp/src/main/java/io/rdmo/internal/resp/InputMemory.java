package io.rdmo.internal.resp;

/** The heap that one connection's commands take, within what all connections share. The event loop alone uses it. */
final class InputMemory {
    /** What all connections of a server hold. */
    static final class Total {
        private long bytes;
    }

    private final Total total;
    private long bytes;

    InputMemory(Total total) {
        this.total = total;
    }

    boolean tryTake(long more) {
        if (total.bytes + more > Limits.ALL_INPUT_BYTES && bytes + more > Limits.OWN_INPUT_BYTES) {
            return false;
        }
        take(more);
        return true;
    }

    void take(long more) {
        bytes += more;
        total.bytes += more;
    }

    void release(long fewer) {
        take(-fewer);
    }

    long bytes() {
        return bytes;
    }
}
