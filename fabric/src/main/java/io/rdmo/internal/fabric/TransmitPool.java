package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The buffers that callers claim. The buffer returned last is claimed first, as it is likeliest to be in cache. */
final class TransmitPool {
    private final ArrayDeque<Buffer> free;
    private final NativeRegistration registered;

    TransmitPool(Port port, Arena arena, int buffers, int bufferBytes, int prefixBytes) throws FabricException {
        Block block = new Block(arena, buffers, bufferBytes, prefixBytes);
        registered = port.register(block.memory(), Abi.FI_SEND | Abi.FI_WRITE | Abi.FI_READ);
        free = new ArrayDeque<>(buffers);
        for (int i = 0; i < buffers; i++) {
            free.add(new Buffer(this, block.buffer(i)));
        }
    }

    @Nullable
    Buffer claim() {
        Buffer buffer = free.poll();
        if (buffer != null) {
            buffer.claim();
        }
        return buffer;
    }

    void recycle(Buffer buffer) {
        free.push(buffer);
    }

    int free() {
        return free.size();
    }

    long descriptor(Port port) {
        if (!registered.port().equals(port)) {
            throw new IllegalArgumentException("the buffer is another adapter's");
        }
        return registered.descriptor();
    }
}
