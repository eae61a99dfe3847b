package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import io.rdmo.testing.Race;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each side has its own mapping of an endpoint's counters, as each process does. */
class CountersRaceTest {
    private static final int MEETINGS = 10_000;
    private static final int LEDGER_ENTRIES = 8;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final MemorySegment memory = Arena.ofAuto().allocate(Long.BYTES, 64);
    private final Progress progress = new Progress();
    private final Ledger ledger = new Ledger();
    private Counters writer;
    private Counters reader;

    @BeforeEach
    void map() throws IOException {
        EndpointStore endpoint = sandbox.store().target("race").endpoint("e");
        endpoint.make(1);
        writer = sandbox.own(endpoint.counters());
        reader = sandbox.own(endpoint.counters());
    }

    private void settle(long round) {
        memory.set(I64, 0, round);
        progress.sequence = round;
        progress.volume = round;
        progress.refused = round;
        progress.position = round;
        writer.settle(progress);
    }

    private void settleWithRefusals(long round) {
        progress.ledger.forget(Long.MAX_VALUE);
        for (int i = 0; i < LEDGER_ENTRIES; i++) {
            progress.ledger.add(round, round, OpsTable.APPEND.code(), Refusal.fenceBroken(round));
            progress.ledger.flush();
        }
        progress.ledgerChanged = true;
        settle(round);
    }

    /** The round of the stored ledger, which must be all of one. */
    private long readLedger() {
        long version = reader.readLedger(ledger);
        Ledger.Entry sum = ledger.between(0, Long.MAX_VALUE);
        if (version > 0
                && (sum.count() != version * LEDGER_ENTRIES || sum.first().offset() != version)) {
            throw new AssertionError("version " + version + " of the ledger is torn: " + sum);
        }
        return version;
    }

    @Tag("slow")
    @Test
    void theAnswerToAFlushComesAfterTheGroupsWritesAndCounts() throws Exception {
        Race.overwriting(
                MEETINGS,
                this::settle,
                reader::appliedSequence,
                _ -> Math.min(Math.min(reader.refused(), reader.appliedVolume()), memory.get(I64, 0)));
    }

    @Test
    void theAnswerToAFlushComesAfterItsLedger() throws Exception {
        Race.appending(MEETINGS, this::settleWithRefusals, reader::appliedSequence, _ -> readLedger());
    }

    @Test
    void aLedgerIsNeverReadTornWhileNewerOnesAreStored() throws Exception {
        Race.overwriting(MEETINGS / 4, this::settleWithRefusals, reader::ledgerVersion, _ -> readLedger());
    }

    @Test
    void aStoredPositionIsNeverAheadOfItsSequence() throws Exception {
        Progress[] read = new Progress[1];
        Race.overwriting(
                MEETINGS,
                this::settle,
                () -> {
                    read[0] = reader.progress();
                    return read[0].position;
                },
                _ -> Math.min(read[0].sequence, read[0].volume));
    }

    @Test
    void theEndOfATailIsNeverAheadOfItsOtherFields() throws Exception {
        Counters.Tail[] read = new Counters.Tail[1];
        writer.setTail(0, 0, 0, 0);
        Race.appending(
                5 * MEETINGS,
                round -> writer.setTail(round, round, round, round),
                () -> {
                    read[0] = reader.tail();
                    return read[0].end();
                },
                _ -> Math.min(Math.min(read[0].sequence(), read[0].volume()), read[0].checkpoint()));
    }

    @Test
    void aCheckpointWhoseEveryBitChangesIsNeverReadTorn() throws Exception {
        long spread = 0x9E37_79B9_7F4A_7C15L;
        long gather = 0xF1DE_83E1_9937_733DL;
        writer.setTail(0, 0, 0, 0);
        Race.overwriting(
                MEETINGS,
                round -> {
                    memory.set(I64, 0, round);
                    writer.setTail(0, 0, round * spread, 0);
                },
                // Halves of two rounds would give a number far beyond any round.
                () -> (reader.tail().checkpoint() * gather) & Long.MAX_VALUE,
                _ -> memory.get(I64, 0));
    }

    @Tag("slow")
    @Test
    void expiredVolumeIsNeverAheadOfTheStartOfHistory() throws Exception {
        Race.appending(
                MEETINGS, round -> writer.expire(round, round), reader::expiredVolume, _ -> reader.historyStart());
    }
}
