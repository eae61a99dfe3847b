package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * The record of what an endpoint or a target has lost, oldest first. The file is replaced whole.
 *
 * <pre>
 *  0  header
 * 16  u32 CRC32C of the rest, then for each gap:
 *      0  u64 time, in milliseconds since 1970     24  u64 volume before, u64 volume after
 *      8  u64 first sequence, u64 last sequence    40  u64 position to go on from, or 0
 *                                                  48  u16 length of the detail, detail
 * </pre>
 */
public final class GapFile {
    public static final int MAX_GAPS = 1024;
    private static final Format FORMAT = new Format("gaps file", "RDMOGAPS", 1);
    private static final int FIRST = Format.HEADER_BYTES + Integer.BYTES;
    private static final int FIXED_BYTES = 50;
    private static final int MAX_BYTES = FIRST + MAX_GAPS * (FIXED_BYTES + 3 * Gap.MAX_DETAIL_CHARS);

    private final Path file;

    GapFile(Path file) {
        this.file = file;
    }

    public List<Gap> read() throws IOException {
        if (!Files.exists(file)) {
            return List.of();
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mapped = Disk.map(file, MAX_BYTES, MapMode.READ_ONLY, arena);
            FORMAT.correct(file, mapped);
            ByteBuffer bytes = mapped.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
            if (bytes.limit() < FIRST || bytes.getInt(Format.HEADER_BYTES) != checksum(bytes)) {
                throw new Damage(file + " is damaged: it fails its checksum");
            }
            List<Gap> gaps = new ArrayList<>();
            for (bytes.position(FIRST); bytes.hasRemaining(); ) {
                gaps.add(readGap(bytes));
            }
            return gaps;
        }
    }

    private Gap readGap(ByteBuffer bytes) throws IOException {
        int at = bytes.position();
        int room = bytes.remaining() - FIXED_BYTES;
        if (room >= 0 && bytes.getChar(at + FIXED_BYTES - Character.BYTES) <= room) {
            Gap gap = new Gap(
                    bytes.getLong(),
                    bytes.getLong(),
                    bytes.getLong(),
                    bytes.getLong(),
                    bytes.getLong(),
                    bytes.getLong(),
                    readText(bytes));
            if (isPossible(gap)) {
                return gap;
            }
        }
        throw new IOException(file + " is damaged: the gap at offset " + at + " is not one that rdmo writes");
    }

    private static boolean isPossible(Gap gap) {
        return gap.firstSequence() > 0
                && gap.lastSequence() >= gap.firstSequence() - 1
                && gap.lastSequence() < Long.MAX_VALUE
                && Position.file(gap.resume()) >= 0
                && Position.offset(gap.resume()) >= 0
                && Position.offset(gap.resume()) % Integer.BYTES == 0;
    }

    private static String readText(ByteBuffer bytes) {
        byte[] text = new byte[bytes.getChar()];
        bytes.get(text);
        return new String(text, UTF_8);
    }

    /** Adds a gap, and forgets the oldest if the file already has {@link #MAX_GAPS}. */
    public void add(Gap gap) throws IOException {
        List<Gap> gaps = new ArrayList<>(read());
        gaps.add(gap);
        write(gaps);
    }

    public void copyTo(GapFile copy) throws IOException {
        FileCreator.UNFORCED.copy(file, copy.file, MAX_BYTES);
    }

    /** Forgets the gaps past the end of a truncated queue, whose sequences will be used again. */
    public void forgetBeyond(long volume) throws IOException {
        List<Gap> gaps = new ArrayList<>(read());
        if (gaps.removeIf(gap -> gap.volumeAfter() > volume)) {
            write(gaps);
        }
    }

    /** If the file is damaged, replaces it with a single gap that records the damage, and returns that gap. */
    public Optional<Gap> replaceIfDamaged() throws IOException {
        try {
            read();
            return Optional.empty();
        } catch (Damage damage) {
            Gap gap = Gap.withoutRequests("the record of earlier gaps is lost: " + damage.getMessage());
            write(List.of(gap));
            return Optional.of(gap);
        }
    }

    private void write(List<Gap> gaps) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(FORMAT.blank(MAX_BYTES))
                .order(ByteOrder.LITTLE_ENDIAN)
                .position(FIRST);
        for (Gap kept : gaps.subList(Math.max(0, gaps.size() - MAX_GAPS), gaps.size())) {
            byte[] detail = kept.detail().getBytes(UTF_8);
            bytes.putLong(kept.timeMillis())
                    .putLong(kept.firstSequence())
                    .putLong(kept.lastSequence())
                    .putLong(kept.volumeBefore())
                    .putLong(kept.volumeAfter())
                    .putLong(kept.resume())
                    .putChar((char) detail.length)
                    .put(detail);
        }
        bytes.flip().putInt(Format.HEADER_BYTES, checksum(bytes));
        byte[] whole = new byte[bytes.limit()];
        bytes.get(whole);
        FileCreator.FORCED.replace(file, whole);
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(FIRST, bytes.limit() - FIRST));
        return (int) crc.getValue();
    }
}
