package io.rdmo.internal.journal;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.testing.Race;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the journal tells other processes through the control file. A round is an entry that holds its number. */
class JournalMarksRaceTest {
    private static final int FIRST_ENTRY = 64;
    private static final int RECORD = 24;
    private static final int ENTRY_BYTES = RECORD + Long.BYTES;
    private static final long ENTRIES_PER_FILE = (JournalFile.BYTES - FIRST_ENTRY - 2 * Long.BYTES) / ENTRY_BYTES;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final MemorySegment memory = Arena.ofAuto().allocate(Long.BYTES, 64);
    private Control control;
    private JournalDirectory files;
    private JournalWriter journal;

    // The reader's.
    private long mark;
    private long closedRound;

    @BeforeEach
    void openJournal() throws IOException {
        TargetStore target = sandbox.store().target("t");
        control = target.control();
        files = new JournalDirectory(target.journal());
        journal = sandbox.own(new JournalWriter(target, false, 64 << 20, Runnable::run, Runnable::run, () -> {}));
    }

    private void commit(long round) {
        journal.append(MemorySegment.ofArray(new long[] {round}), Long.BYTES);
        memory.set(I64, 0, round);
        journal.markPublished();
    }

    private long markedRound() {
        mark = control.newestEntry();
        int offset = Position.offset(mark);
        return offset == 0
                ? 0
                : (Position.file(mark) - 1) * ENTRIES_PER_FILE + (offset - FIRST_ENTRY) / ENTRY_BYTES + 1;
    }

    private long roundAtMark() throws IOException {
        try (RandomAccessFile file =
                new RandomAccessFile(files.path(Position.file(mark)).toFile(), "r")) {
            file.seek(Math.max(FIRST_ENTRY, Position.offset(mark)) + (long) RECORD);
            return Long.reverseBytes(file.readLong());
        }
    }

    private long newestClosedRound() {
        long round = markedRound();
        closedRound = control.isGroupOpen() ? closedRound : round;
        return closedRound;
    }

    @Test
    void whoeverSeesTheNewestEntrysPositionFindsItThere() throws Exception {
        Race.appending(500, this::commit, this::markedRound, _ -> roundAtMark());
    }

    @Test
    void whoeverSeesNoGroupOpenSeesTheNewestInMemory() throws Exception {
        Race.appending(5_000, this::commit, this::newestClosedRound, _ -> memory.get(I64, 0));
    }
}
