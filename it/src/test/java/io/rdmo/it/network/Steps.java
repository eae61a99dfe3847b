package io.rdmo.it.network;

import io.rdmo.Guard;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import java.nio.ByteBuffer;

/**
 * What the {@link ProducerMain} sends, in steps numbered from 1. Each appends a record to the log, pushes one to the ring,
 * adds its number to a word, and writes the row under its guard. Some then append a large payload.
 */
final class Steps {
    static final int ROW_BYTES = 2048;
    static final int SUM_OFFSET = 8;

    private static final int LARGE_EVERY = 256;
    private static final int LARGE_BYTES = 300 << 10;

    final Region words;
    final Region table;
    final Region ring;
    final Pointer tail;
    final Guard guard;

    Steps(Target target) {
        words = target.region("words");
        table = target.region("table");
        ring = target.region(HostMain.RING);
        tail = words.pointer(0, target.region("log"));
        guard = words.guard(16);
    }

    static byte[] record(long step) {
        return numbered(step, 32 + (int) (step % 97));
    }

    static byte[] row(long step) {
        return numbered(step, ROW_BYTES);
    }

    /** Empty for most steps. */
    static byte[] large(long step) {
        return step > 0 && step % LARGE_EVERY == 0 ? numbered(step, LARGE_BYTES) : new byte[0];
    }

    static long numberOf(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getLong();
    }

    /** After the number no byte is 0, so memory that is still unwritten never passes for it. */
    private static byte[] numbered(long step, int length) {
        byte[] bytes = new byte[length];
        for (int i = Long.BYTES; i < length; i++) {
            bytes[i] = (byte) (1 + (step + i) % 251);
        }
        ByteBuffer.wrap(bytes).putLong(step);
        return bytes;
    }
}
