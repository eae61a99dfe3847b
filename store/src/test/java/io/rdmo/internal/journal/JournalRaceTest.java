package io.rdmo.internal.journal;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Race;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The journal's writer against a follower that knows only the layout. A round is an entry. */
@SuppressWarnings("MustBeClosedChecker") // The arena is closed at each new file, and after each test.
class JournalRaceTest {
    private static final int FIRST_ENTRY = 64;
    private static final int PUBLISHED = 4;
    private static final int CRC = 8;
    private static final int RECORD = 24;
    private static final int RECORD_BYTES = 104;
    private static final int ENTRY_BYTES = RECORD + RECORD_BYTES;
    private static final int ENTRIES_PER_FILE = JournalFile.BYTES / ENTRY_BYTES - 2;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final long[] record = new long[RECORD_BYTES / Long.BYTES];
    private final MemorySegment memory = Arena.ofAuto().allocate(Long.BYTES, 64);
    private JournalFile file;

    // The follower's.
    private Arena arena = Arena.ofConfined();
    private MemorySegment followed;
    private long seen;
    private long roundInRecord;

    @BeforeEach
    void makeFirstFile() throws IOException {
        file = JournalFile.make(path(0), 1, false);
        followed = Disk.map(path(0), JournalFile.BYTES, MapMode.READ_ONLY, arena);
    }

    @AfterEach
    void unmap() {
        file.close();
        arena.close();
    }

    /** The file of the entry after that round's. */
    private Path path(long round) {
        return sandbox.file("journal-" + round / ENTRIES_PER_FILE);
    }

    private void commit(long round) throws IOException {
        JournalFile next = round % ENTRIES_PER_FILE == 0 ? JournalFile.make(path(round), 1, false) : null;
        Arrays.fill(record, round);
        file.append(MemorySegment.ofArray(record), RECORD_BYTES);
        memory.set(I64, 0, round);
        file.markPublished();
        if (next != null) {
            file.close();
            file = next;
        }
    }

    /** Passes every entry in which that field is set, and returns the round of the last. */
    private long follow(int field) throws IOException {
        while (true) {
            long entry = FIRST_ENTRY + seen % ENTRIES_PER_FILE * ENTRY_BYTES;
            if (Atomics.acquireInt(followed, entry + field) == 0) {
                return seen;
            }
            int stored = followed.get(I32, entry + CRC);
            byte[] checked = followed.asSlice(entry + CRC + Integer.BYTES, ENTRY_BYTES - CRC - Integer.BYTES)
                    .toArray(I8);
            CRC32C crc = new CRC32C();
            crc.update(checked);
            if (stored != (int) crc.getValue()) {
                throw new AssertionError("entry " + (seen + 1) + " is torn");
            }
            roundInRecord = followed.get(I64, entry + RECORD);
            if (++seen % ENTRIES_PER_FILE == 0) {
                arena.close();
                Files.delete(path(seen - 1));
                arena = Arena.ofConfined();
                followed = Disk.map(path(seen), JournalFile.BYTES, MapMode.READ_ONLY, arena);
            }
        }
    }

    @Test
    void whoeverSeesAnEntrysLengthSeesTheEntry() throws Exception {
        Race.appending(20_000, this::commit, () -> follow(0), _ -> roundInRecord);
    }

    @Test
    void whoeverSeesAnEntryPublishedSeesItsGroupInMemory() throws Exception {
        Race.appending(20_000, this::commit, () -> follow(PUBLISHED), _ -> memory.get(I64, 0));
    }
}
