package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A command as it came, with its name as argument 0, or the error that takes the place of one that was not kept. */
final class Command {
    /** The objects of a command, and of the write that is made of it. */
    static final int OVERHEAD_BYTES = 256;

    private static final int LONGEST_NUMBER = 20;

    /** When the command's last bytes were read, by {@link System#nanoTime}. */
    final long receivedAt;

    /** What the command counts for among its connection's input, in bytes. */
    final int cost;

    final @Nullable RespError error;

    /** Whether the connection ends with this command's error. */
    final boolean isFatal;

    private final byte[] bytes;
    private final int[] ends;

    Command(byte[] bytes, int[] ends, long receivedAt, int cost) {
        this.bytes = bytes;
        this.ends = ends;
        this.receivedAt = receivedAt;
        this.cost = cost;
        error = null;
        isFatal = false;
    }

    Command(RespError error, boolean isFatal) {
        this.error = error;
        this.isFatal = isFatal;
        bytes = new byte[0];
        ends = new int[0];
        receivedAt = 0;
        cost = 0;
    }

    int size() {
        return ends.length;
    }

    /** The arguments, end to end. */
    byte[] bytes() {
        return bytes;
    }

    int start(int index) {
        return index == 0 ? 0 : ends[index - 1];
    }

    int length(int index) {
        return ends[index] - start(index);
    }

    MemorySegment segment(int index) {
        return MemorySegment.ofArray(bytes).asSlice(start(index), length(index));
    }

    boolean is(int index, char only) {
        return length(index) == 1 && bytes[start(index)] == only;
    }

    /** Whether the argument starts with two dashes, as no name can. */
    boolean isOption(int index) {
        return length(index) >= 2 && bytes[start(index)] == '-' && bytes[start(index) + 1] == '-';
    }

    long number(int index, String what, long least, long most) {
        int length = length(index);
        long value = 0;
        boolean isPlain = length > 0 && length < LONGEST_NUMBER - 1;
        for (int at = start(index); isPlain && at < ends[index]; at++) {
            int digit = bytes[at] - '0';
            isPlain = digit >= 0 && digit <= 9;
            value = 10 * value + digit;
        }
        try {
            value = isPlain ? value : Long.parseLong(excerpt(index));
            if (value >= least && value <= most && length <= LONGEST_NUMBER) {
                return value;
            }
        } catch (NumberFormatException notANumber) {
            // The error below says what is wanted.
        }
        throw RespError.syntax(what + " must be a whole number from " + least + " to " + most + ", not "
                + RespError.quote(excerpt(index)));
    }

    /** An offset or a length, whose range the API checks against its region. */
    long offset(int index, String what) {
        return number(index, what, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private String excerpt(int index) {
        return new String(bytes, start(index), Math.min(length(index), 2 * LONGEST_NUMBER), ISO_8859_1);
    }
}
