package io.rdmo.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** Reads and changes the checked values of control, counters and journal files, from their documented layout alone. */
public final class Cells {
    public static final int CONTROL_ENGINE = 64;
    public static final int CONTROL_UNFORCED_BOOT = 208;
    public static final int CONTROL_GROUP_OPEN = 320;
    public static final int CONTROL_NEWEST_ENTRY = 336;
    public static final int CONTROL_FIRST_DEFERRED = 448;
    public static final int CONTROL_DEFERRED_BOOT = 464;
    public static final int CONTROL_DEFERRED_SHARED_BOOT = 480;
    public static final int COUNTERS_BOOT = 48;
    public static final int COUNTERS_PAUSED = 128;
    /** From here on, the worker writes the counters. */
    public static final int COUNTERS_APPLIED = 384;
    /** No boot has an even id. */
    public static final long ANOTHER_BOOT = 2;

    private static final long FACTOR = 65_277;
    private static final long BIAS = 3;
    private static final long LOW_MASK = (1L << 47) - 1;

    private Cells() {}

    public static long get(Path file, int cell) throws IOException {
        long low = payload(file, cell);
        return ((payload(file, cell + 8) >>> ((low >>> 47) * 17)) << 47) | (low & LOW_MASK);
    }

    /** It takes two writes, so no process may be using that cell. */
    public static void set(Path file, int cell, long value) throws IOException {
        Stored.putLong(file, cell, (value & LOW_MASK) * FACTOR + BIAS);
        Stored.putLong(file, cell + 8, (value >>> 47) * FACTOR + BIAS);
    }

    /** Inverts those bits of one byte, in any file. */
    public static void flip(Path file, long offset, int bits) throws IOException {
        Stored.write(file, offset, new byte[] {(byte) (Stored.read(file, offset, 1)[0] ^ bits)});
    }

    public static boolean isWhole(long word) {
        return Long.remainderUnsigned(word, FACTOR) == BIAS;
    }

    private static long payload(Path file, int offset) throws IOException {
        long word = ByteBuffer.wrap(Stored.read(file, offset, 8))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
        assertThat(isWhole(word))
                .as("the check of the word at %d of %s", offset, file)
                .isTrue();
        return Long.divideUnsigned(word, FACTOR);
    }
}
