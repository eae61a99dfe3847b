package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The latest events of a target, such as starts, halts and pauses, each with its position in the journal. Only the
 * worker writes the file, and only history depends on it.
 *
 * <pre>
 *   0  header
 * 256  4,096 slots of 256 bytes, taken in turn and then again:
 *       0  u32 CRC32C of the rest of the slot      16  u64 time, in milliseconds since 1970
 *       4  u16 kind, u16 length of the subject     24  u64 position of the journal's newest entry
 *       8  u64 number, from 1                      32  subject, then zeros
 * </pre>
 */
public final class EventFile {
    public static final int SLOTS = 4096;

    private static final Format FORMAT = new Format("events file", "RDMOEVNT", 1);
    private static final int SLOT_BYTES = 256;
    private static final int SUBJECT = 32;
    private static final int BYTES = (1 + SLOTS) * SLOT_BYTES;

    /** A kind's stored code is its ordinal plus 1. */
    public enum Kind {
        /** The subject is the worker, as {@code PID@HOST}. */
        START,
        STOP,
        /** The subject is the reason. */
        HALT,
        /** The subject is an endpoint, or empty for the target. */
        PAUSE,
        RESUME,
        /** The subject is the generation of a region that no earlier group can have written. */
        NEW_REGION,
        /** The subject is a {@link Growth}: a region's generation, new size and name, with spaces between. */
        GROW
    }

    public record Event(long number, long timeMillis, long position, Kind kind, String subject) {}

    private final Path file;

    EventFile(Path file) {
        this.file = file;
    }

    /** The events whose slots are whole, oldest first. */
    public List<Event> read() throws IOException {
        List<Event> events = new ArrayList<>();
        if (Files.exists(file)) {
            byte[] bytes;
            try (InputStream in = Files.newInputStream(file)) {
                bytes = in.readNBytes(BYTES);
            }
            FORMAT.check(file, MemorySegment.ofArray(bytes));
            for (int at = SLOT_BYTES; at + SLOT_BYTES <= bytes.length; at += SLOT_BYTES) {
                read(ByteBuffer.wrap(bytes, at, SLOT_BYTES).slice().order(ByteOrder.LITTLE_ENDIAN), events);
            }
        }
        events.sort(Comparator.comparingLong(Event::number));
        return events;
    }

    private static void read(ByteBuffer slot, List<Event> events) {
        int code = slot.getChar(4);
        int length = slot.getChar(6);
        if (slot.getInt(0) == checksum(slot)
                && code >= 1
                && code <= Kind.values().length
                && length <= SLOT_BYTES - SUBJECT
                && slot.getLong(8) > 0) {
            String subject = UTF_8.decode(slot.slice(SUBJECT, length)).toString();
            events.add(
                    new Event(slot.getLong(8), slot.getLong(16), slot.getLong(24), Kind.values()[code - 1], subject));
        }
    }

    /** Writes an event to its slot. The subject is truncated to 224 bytes. */
    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public void add(Event event) throws IOException {
        ByteBuffer slot = ByteBuffer.allocate(SLOT_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        UTF_8.newEncoder().encode(CharBuffer.wrap(event.subject), slot.position(SUBJECT), true);
        slot.putShort(4, (short) (event.kind.ordinal() + 1))
                .putShort(6, (short) (slot.position() - SUBJECT))
                .putLong(8, event.number)
                .putLong(16, event.timeMillis)
                .putLong(24, event.position)
                .putInt(0, checksum(slot));
        FileCreator.UNFORCED.file(file, FORMAT.blank(SLOT_BYTES), SLOT_BYTES);
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.seek((1 + (event.number - 1) % SLOTS) * SLOT_BYTES);
            out.write(slot.array());
        }
    }

    /** Deletes the file, which is the way out if its header is damaged. */
    public void delete() throws IOException {
        Files.deleteIfExists(file);
    }

    public void copyTo(EventFile copy) throws IOException {
        FileCreator.UNFORCED.copy(file, copy.file, BYTES);
    }

    private static int checksum(ByteBuffer slot) {
        CRC32C crc = new CRC32C();
        crc.update(slot.slice(Integer.BYTES, SLOT_BYTES - Integer.BYTES));
        return (int) crc.getValue();
    }
}
