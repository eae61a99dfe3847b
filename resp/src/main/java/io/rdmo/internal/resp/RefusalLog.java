package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The refusals that an endpoint's flushes have found, in its memo. The API reports each refusal once, but the answer
 * that carries it may be lost. So a refusal is given again until its client writes on, and after any resend it follows.
 *
 * <pre>
 * 0  u64 which of the two copies is current, 0 or 1
 * 8  u64 1 while a refusal may have been taken from the endpoint and not stored here
 * 16 two copies of 8,192 bytes: u32 CRC32C of the rest, u32 the number of entries, and the entries, oldest first
 *
 * an entry: u64 first, u64 through, u64 count, u8 state, then the status and the detail, each a u16 length and ASCII
 * </pre>
 */
final class RefusalLog {
    private static final int IS_TAKING = 8;
    private static final int COPIES = 16;
    private static final int COPY_BYTES = 8192;
    private static final int MAX_ENTRIES = 16;
    private static final int LONGEST_TEXT = 400;

    static final int BYTES = COPIES + 2 * COPY_BYTES;

    /** Asks {@link #report} for the refusals that the client has not seen. */
    static final long UNSEEN = -1;

    private static final byte UNSENT = 0;
    private static final byte SENT = 1;

    /** The client has made a write since the refusal was sent. */
    private static final byte SEEN = 2;

    /**
     * @param first the number of the first refused write, or 0 if it is not known
     * @param through the last number that the flush covered
     */
    private record Entry(long first, long through, long count, byte state, String status, String detail) {
        Entry in(byte other) {
            return new Entry(first, through, count, other, status, detail);
        }

        Entry and(Entry later) {
            long last = Math.max(through, later.through);
            return new Entry(first, last, count + later.count, (byte) Math.min(state, later.state), status, detail);
        }

        /** Only a write beyond {@code through} can show that its sender has seen it, whatever others have seen. */
        boolean isUnseenBy(long number) {
            return state != SEEN || number <= through;
        }

        boolean isAfter(long number) {
            if (first == 0 && state != SEEN) {
                return true;
            }
            return first > number || ((count != 1 || first == 0) && through > number);
        }
    }

    private final MemorySegment memo;
    private final List<Entry> entries = new ArrayList<>();
    private boolean hasSent;

    RefusalLog(MemorySegment memo, long lastNumber) {
        this.memo = memo;
        if (!load() || memo.get(Window.I64, IS_TAKING) != 0) {
            add(
                    0,
                    lastNumber,
                    0,
                    "UNRECORDED",
                    "the worker stopped while it answered a flush, and a refusal may have been lost: rdmo inspect"
                            + " shows what became of each request");
            setTaking(false);
        }
    }

    void setTaking(boolean isTaking) {
        VarHandle.storeStoreFence();
        memo.set(Window.I64, IS_TAKING, isTaking ? 1 : 0);
        VarHandle.storeStoreFence();
    }

    void add(long first, long through, long count, String status, String detail) {
        String text = detail.substring(0, Math.min(detail.length(), LONGEST_TEXT));
        entries.add(new Entry(first, through, count, UNSENT, status, text));
        if (entries.size() > MAX_ENTRIES) {
            Entry oldest = entries.removeFirst();
            entries.set(0, oldest.and(entries.getFirst()));
        }
        save();
    }

    /** Returns the answer for the refusals after one number and up to another, or null if there are none. */
    @Nullable
    RespError report(long after, long through) {
        Entry sum = null;
        boolean hasChanged = false;
        for (int index = 0; index < entries.size(); index++) {
            Entry entry = entries.get(index);
            if (entry.first <= through && (after == UNSEEN ? entry.isUnseenBy(through) : entry.isAfter(after))) {
                sum = sum == null ? entry : sum.and(entry);
            }
            // With --after, the client says that it knows of the earlier refusals.
            if (entry.first <= through && entry.state == UNSENT) {
                entries.set(index, entry.in(SENT));
                hasChanged = true;
            }
        }
        if (hasChanged) {
            save();
        }
        return sum == null
                ? null
                : new RespError(
                        "REFUSED " + sum.status + " number=" + sum.first + " count=" + sum.count + " " + sum.detail);
    }

    /** A result has answered that write's refusal, after it was logged as one that nobody waited for. */
    void forget(long number) {
        if (entries.removeIf(entry -> entry.first == number && entry.through == number && entry.count == 1)) {
            save();
        }
    }

    boolean hasUnsent() {
        return entries.stream().anyMatch(entry -> entry.state == UNSENT);
    }

    /** The client has written on, after the last answer with a refusal. */
    void markSeen() {
        if (hasSent) {
            entries.replaceAll(entry -> entry.state == SENT ? entry.in(SEEN) : entry);
            save();
        }
    }

    /** The client has resent that number, so it has missed the answers from there on. */
    void markMissed(long number) {
        if (entries.stream().anyMatch(entry -> entry.through >= number && entry.state != UNSENT)) {
            entries.replaceAll(entry -> entry.through >= number ? entry.in(UNSENT) : entry);
            save();
        }
    }

    private MemorySegment copy(long which) {
        return memo.asSlice(COPIES + (which & 1) * COPY_BYTES, COPY_BYTES);
    }

    private void save() {
        hasSent = entries.stream().anyMatch(entry -> entry.state == SENT);
        ByteBuffer out = ByteBuffer.allocate(COPY_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(0).putInt(entries.size());
        for (Entry entry : entries) {
            out.putLong(entry.first).putLong(entry.through).putLong(entry.count).put(entry.state);
            for (String text : List.of(entry.status, entry.detail)) {
                byte[] bytes = text.getBytes(US_ASCII);
                out.putShort((short) bytes.length).put(bytes);
            }
        }
        out.putInt(0, checksum(out));
        long spare = ~memo.get(Window.I64, 0) & 1;
        copy(spare).copyFrom(MemorySegment.ofBuffer(out.clear()));
        VarHandle.storeStoreFence();
        memo.set(Window.I64, 0, spare);
    }

    /** Returns false if the current copy is damaged. A new memo's copy is all zeros. */
    private boolean load() {
        ByteBuffer in = ByteBuffer.wrap(copy(memo.get(Window.I64, 0)).toArray(ValueLayout.JAVA_BYTE))
                .order(ByteOrder.LITTLE_ENDIAN);
        if (in.getInt() != checksum(in)) {
            return in.getLong(0) == 0;
        }
        for (int left = in.getInt(); left > 0; left--) {
            entries.add(new Entry(in.getLong(), in.getLong(), in.getLong(), in.get(), text(in), text(in)));
        }
        hasSent = entries.stream().anyMatch(entry -> entry.state == SENT);
        return true;
    }

    private static String text(ByteBuffer in) {
        byte[] bytes = new byte[in.getShort()];
        in.get(bytes);
        return new String(bytes, US_ASCII);
    }

    private static int checksum(ByteBuffer copy) {
        CRC32C crc = new CRC32C();
        crc.update(copy.slice(Integer.BYTES, COPY_BYTES - Integer.BYTES));
        return (int) crc.getValue();
    }
}
