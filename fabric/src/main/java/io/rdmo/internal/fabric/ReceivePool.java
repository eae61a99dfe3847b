package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The buffers that wait for messages. Used buffers are reposted together, to ring the device's doorbell once. */
final class ReceivePool {
    private final Slots slots;
    private final MemorySegment[] buffers;
    private final int prefixBytes;
    private final long descriptor;
    private long dropped;

    ReceivePool(Port port, Arena arena, int count, int bufferBytes, int prefixBytes) throws FabricException {
        this.prefixBytes = prefixBytes;
        Block block = new Block(arena, count, bufferBytes, prefixBytes);
        descriptor = port.register(block.memory(), Abi.FI_RECV).descriptor();
        slots = new Slots(arena, count);
        buffers = new MemorySegment[count];
        Arrays.setAll(buffers, slot -> block.buffer(slot).asReadOnly());
    }

    boolean hasUsed() {
        return slots.idleCount() > 0;
    }

    boolean isLow() {
        return slots.idleCount() * 4 >= slots.count();
    }

    /** Posts the used buffers, leaving any that do not fit for the next call. Returns 0 or a negated error number. */
    int repost(Poster poster) {
        while (slots.idleCount() > 0) {
            MemorySegment buffer = buffers[slots.next()];
            poster.local(buffer.address() - prefixBytes, buffer.byteSize() + prefixBytes, descriptor);
            int result = poster.receive(slots.nextContext(), slots.idleCount() > 1 ? Abi.FI_MORE : 0);
            if (result < 0) {
                return result == -Abi.FI_EAGAIN ? 0 : result;
            }
            slots.take();
        }
        return 0;
    }

    /** Delivers a completion, if its context is one of this pool's. */
    void complete(long context, long flags, long length, AdapterEvents events) {
        int slot = slots.find(context);
        if (slot < 0) {
            return;
        }
        slots.release(slot);
        long bytes = length - prefixBytes;
        // Not messages: a stranger's write under FI_RX_CQ_DATA, and a provider's own packet under FI_MSG_PREFIX.
        if ((flags & Abi.FI_REMOTE_WRITE) != 0 || bytes <= 0 || bytes > buffers[slot].byteSize()) {
            dropped++;
        } else {
            events.received(buffers[slot], (int) bytes);
        }
    }

    /** Takes back the buffer of a failed receive, if the context is one of this pool's. */
    void fail(long context) {
        int slot = slots.find(context);
        if (slot >= 0) {
            slots.release(slot);
            dropped++;
        }
    }

    long dropped() {
        return dropped;
    }
}
