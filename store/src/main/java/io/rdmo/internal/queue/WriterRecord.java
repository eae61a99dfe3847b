package io.rdmo.internal.queue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Optional;
import net.openhft.chronicle.wire.BinaryWireCode;
import net.openhft.chronicle.wire.Wire;

/** The metadata excerpt that names a file's writer. It is parsed here so that history need not load Chronicle. */
final class WriterRecord {
    private static final String FIELD = "writer";
    private static final byte[] START =
            ((char) (BinaryWireCode.FIELD_NAME0 + FIELD.length()) + FIELD).getBytes(ISO_8859_1);
    private static final int MAX_BYTES = 1024;

    private WriterRecord() {}

    static void write(Wire wire, String writer) {
        wire.write(FIELD).text(writer);
    }

    /** Returns the writer's name, or empty if the excerpt is not a writer record. */
    static Optional<String> read(MemorySegment excerpt) {
        if (excerpt.byteSize() <= START.length + 1L
                || excerpt.byteSize() > MAX_BYTES
                || excerpt.asSlice(0, START.length).mismatch(MemorySegment.ofArray(START)) >= 0) {
            return Optional.empty();
        }
        byte[] value = excerpt.asSlice(START.length).toArray(JAVA_BYTE);
        int code = Byte.toUnsignedInt(value[0]);
        int start = 1;
        int length = code - BinaryWireCode.STRING_0;
        if (code == BinaryWireCode.STRING_ANY) {
            // Seven bits to a byte, the lowest first.
            length = value[start] & 0x7F;
            if (value[start++] < 0 && start < value.length) {
                length |= value[start++] << 7;
            }
        }
        return length < 0 || length > value.length - start
                ? Optional.empty()
                : Optional.of(new String(value, start, length, UTF_8));
    }
}
