package io.rdmo.internal.journal;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.journal.JournalReader.Break;
import io.rdmo.internal.journal.JournalReader.Found;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * An input is a byte that picks the entry known to be whole, a byte that says how many checksums to repair, and then the
 * start of a journal's file. The layout is spelt out again here, as the model to compare with.
 */
public final class JournalFileFuzz implements FuzzTarget {
    private static final int FILE = 2;
    private static final int VERSION = 8;
    private static final int FIRST_ENTRY = 64;
    private static final int CRC = 8;
    private static final int CHECKED = 12;
    private static final int RECORD = 24;
    private static final int USED_BYTES = 4096;

    private final TargetStore target;
    private final Path path;
    private final MemorySegment bytes;

    public JournalFileFuzz(Path scratch) throws IOException {
        target = Directory.open(scratch.resolve("directory")).target("default");
        path = new JournalDirectory(target.journal()).path(1);
        JournalFile file = JournalFile.make(path, 1, false);
        for (int i = 0; i < 3; i++) {
            MemorySegment record = MemorySegment.ofArray(new byte[60]);
            record.set(I32, 12, 1);
            file.append(record, (int) record.byteSize());
        }
        file.close();
        bytes = Disk.map(path, JournalFile.BYTES, MapMode.READ_WRITE, Arena.global());
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(ByteBuffer.allocate(FILE + 336)
                .put((byte) 0)
                .put((byte) 8)
                .put(bytes.asSlice(0, 336).toArray(I8))
                .array());
    }

    @Override
    public String run(byte[] input) throws IOException {
        if (input.length < FILE) {
            return "short";
        }
        bytes.asSlice(0, USED_BYTES).fill((byte) 0);
        MemorySegment.copy(input, FILE, bytes, I8, 0, input.length - FILE);
        for (int entry = FIRST_ENTRY, left = input[1]; left > 0 && fits(entry); entry = after(entry), left--) {
            bytes.set(I32, (long) entry + CRC, checksum(entry));
        }
        int known = input[0] * Integer.BYTES;
        readAsHistory(Position.of(1, Math.abs(known)));
        JournalFile file;
        try {
            file = new JournalFile(path, 1, known, false);
        } catch (IOException e) {
            require(e.getMessage().contains(path.toString()), "an error names the file, unlike " + e);
            return "damaged";
        }
        try (file) {
            int newest = 0;
            for (int entry = known == 0 ? FIRST_ENTRY : known; isWhole(entry); entry = after(entry)) {
                newest = entry;
            }
            require(
                    known <= newest && file.newestPosition() == Position.of(1, newest),
                    "it ends at its last whole entry");
            if (newest == 0) {
                require(file.last() == null, "an empty file has no record");
                return "empty";
            }
            MemorySegment record = bytes.asSlice((long) newest + RECORD, bytes.get(I32, newest));
            require(file.last().record().mismatch(record) < 0, "the last record is that entry's");
        }
        try {
            JournalFile.visitEndpoints(path, 1, (_, _, _, _) -> {});
            return "read";
        } catch (IllegalArgumentException e) {
            require(e.getMessage().contains("cannot be parsed"), "only a record can be at fault, unlike " + e);
            return "unparsed";
        }
    }

    /** History goes round damage, so it must move on at every step, and take only whole entries for entries. */
    private void readAsHistory(long end) throws IOException {
        try (JournalReader reader = new JournalReader(target)) {
            long position = 0;
            for (Found found; (found = reader.after(position, end)) != null; position = found.position()) {
                require(found.position() > position && found.position() <= end, "a reader moves on, within its end");
                require(found instanceof Break || isWhole(Position.offset(found.position())), "an entry is whole");
            }
            require(position > 0 || Position.offset(end) < FIRST_ENTRY, "the first entry is read, or is a break");
        } catch (IOException e) {
            require(e.getMessage().contains(path + " has version"), "only another version stops it, unlike " + e);
        }
    }

    private boolean fits(int entry) {
        return entry < USED_BYTES - RECORD && bytes.get(I32, entry) > 0 && bytes.get(I32, entry) < 2 * USED_BYTES;
    }

    private boolean isWhole(int entry) {
        boolean isVersionOne = Long.bitCount(bytes.get(I64, VERSION) ^ 1) <= 1;
        return fits(entry)
                && bytes.get(I32, (long) entry + CHECKED) == (isVersionOne ? 0 : 1)
                && bytes.get(I32, (long) entry + CRC) == checksum(entry);
    }

    private int after(int entry) {
        return Math.ceilDiv(entry + RECORD + bytes.get(I32, entry), Long.BYTES) * Long.BYTES;
    }

    private int checksum(int entry) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.asSlice((long) entry + CHECKED, (long) RECORD - CHECKED + bytes.get(I32, entry))
                .toArray(I8));
        return (int) crc.getValue();
    }
}
