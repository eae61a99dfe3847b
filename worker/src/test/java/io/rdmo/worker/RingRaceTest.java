package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.FRAME_BYTES;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.testing.Race;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A ring's tail, head and claim, and the records that they stand for. Each word of a round's payload is the round. */
class RingRaceTest {
    private static final long RECORD_BYTES = 256;

    /** So few that each release wakes the worker. */
    private static final int SLOTS = 4;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final long[] words = new long[(int) (RECORD_BYTES - FRAME_BYTES) / Long.BYTES];
    private final MemorySegment payload = MemorySegment.ofArray(words);
    private Region ring;
    private RingFile file;
    private Endpoint out;

    private void makeRing(long slots) throws IOException {
        Target target = sandbox.open().target("target");
        ring = target.createRing("events", DATA + slots * RECORD_BYTES);
        file = sandbox.own(new RingFile(
                sandbox.store().target("target").catalogue().find("events").orElseThrow()));
        out = target.endpoint("endpoint");
    }

    private MemorySegment payloadOf(long round) {
        Arrays.fill(words, round);
        return payload;
    }

    private static void requireOf(long round, MemorySegment found) {
        // The last word first, as it is the likeliest to be late.
        for (long at = RECORD_BYTES - FRAME_BYTES - Long.BYTES; at >= 0; at -= Long.BYTES) {
            if (found.get(I64, at) != round) {
                throw new AssertionError("round " + round + " holds " + Arrays.toString(found.toArray(I64)));
            }
        }
    }

    @Tag("slow")
    @Test
    void aRealWorkerMovesTheTailOnlyOverRecordsThatAreThere() throws Exception {
        // Sparse, and so large that it never wraps.
        makeRing(1L << 32);
        sandbox.startWorker();
        RingReader reader = ring.reader();
        Race.appending(
                100,
                round -> out.push(ring, payloadOf(round)),
                () -> {
                    while (reader.next()) {
                        requireOf(reader.position() / RECORD_BYTES, reader.payload());
                    }
                    return reader.position() / RECORD_BYTES;
                },
                round -> round == 0 ? 0 : file.bytes().get(I64, DATA + round * RECORD_BYTES - Long.BYTES));
    }

    @Test
    void aRealWorkerWritesRightUpToTheHeadAndNeverOverIt() throws Exception {
        makeRing(SLOTS);
        sandbox.startWorker();
        RingReader reader = ring.reader();
        Race.run(
                race -> {
                    for (long round = 1; race.isOn(); round++) {
                        out.push(ring, payloadOf(round));
                        long lead = (round - 64) * RECORD_BYTES;
                        race.until(() -> file.head() >= lead);
                    }
                },
                race -> {
                    for (long next = 1; next <= Race.scaled(300) && race.isOn(); next++) {
                        long round = next;
                        assertThat(reader.next(PATIENCE)).isTrue();
                        // Held while the worker refills the slot before it.
                        race.until(() -> {
                            boolean isFull = file.tail() - file.head() >= file.capacity();
                            requireOf(round, reader.payload());
                            return isFull;
                        });
                        reader.release();
                    }
                });
    }

    @Test
    void aWatcherNeverKeepsACopyOfARecordThatWasBeingOverwritten() throws Exception {
        makeRing(SLOTS);
        MappedMemory memory = new MappedMemory((_, _) -> {});
        memory.attach(1, ring.bytes());
        MemorySegment frame = MemorySegment.ofArray(new long[] {RingLayout.frame(1, (int) payload.byteSize())});
        Race.run(
                race -> {
                    for (long round = 1; race.isOn(); round++) {
                        long place = DATA + (round - 1) % SLOTS * RECORD_BYTES;
                        file.setHead(Math.max(0, round - SLOTS) * RECORD_BYTES);
                        memory.publish(1, RingLayout.CLAIM, round * RECORD_BYTES);
                        memory.isDelivered();
                        memory.write(1, place, frame, 0, FRAME_BYTES);
                        memory.write(1, place + FRAME_BYTES, payloadOf(round), 0, (int) payload.byteSize());
                        memory.publish(1, RingLayout.TAIL, round * RECORD_BYTES);
                    }
                },
                race -> {
                    RingPeeker watcher = new RingPeeker(file);
                    long copies = 0;
                    long overtakings = 0;
                    while (Math.min(copies, overtakings) < Race.scaled(5_000) && race.isOn()) {
                        switch (watcher.next()) {
                            case RingChunk.Run(long start, MemorySegment run) -> {
                                for (long end = RECORD_BYTES; end <= run.byteSize(); end += RECORD_BYTES) {
                                    long at = end - RECORD_BYTES + FRAME_BYTES;
                                    requireOf((start + end) / RECORD_BYTES, run.asSlice(at, payload.byteSize()));
                                }
                                copies++;
                            }
                            case RingChunk.Gap _ -> overtakings++;
                            // Back to the oldest record, which is the next to be overwritten.
                            case null -> watcher = new RingPeeker(file);
                        }
                    }
                });
    }
}
