package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Hold;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A reboot is another boot's id in the files, which lack whatever was not forced. */
class RebootTest extends StorageFixture {
    private static final int PAGE = 4096;

    /** The control file as a power cut would leave it, with a worker of those settings running. */
    private long controlUnder(Worker.Builder settings) throws IOException {
        sandbox.startWorker(settings);
        sendAndClose(1, 2);
        awaitApplied(2);
        long boot = Cells.get(path("control"), Cells.CONTROL_UNFORCED_BOOT);
        sandbox.stopWorker();
        return boot;
    }

    /** Restarts the machine, on whose disk the control file had that id of a boot. */
    private void reboot(long unforcedBoot) throws IOException {
        Cells.set(path("control"), Cells.CONTROL_UNFORCED_BOOT, unforcedBoot == 0 ? 0 : Cells.ANOTHER_BOOT);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
    }

    private void reboot() throws IOException {
        reboot(Cells.get(path("control"), Cells.CONTROL_UNFORCED_BOOT));
    }

    private void startHeldWorker() {
        sandbox.expectError("target default is held paused: " + Hold.REBOOT.explain());
        sandbox.startWorker();
    }

    @Test
    void anUncleanRebootHoldsTheTargetWithoutRecoveryUntilItIsResumed() throws IOException {
        long unforced = controlUnder(Worker.builder());
        sendAndClose(3, 4);
        journalOnly(4);
        reboot(unforced);

        startHeldWorker();
        Endpoint out = target.endpoint("sensor");
        send(out, 5, 5);
        sandbox.restartWorker();
        assertServed(sandbox.open().target("neighbour"));

        assertThat(assertThrows(PendingException.class, () -> out.flush(MOMENT)))
                .hasMessageEndingWith(Hold.REBOOT.explain());
        assertThat(rdmo("status")).contains("paused", Hold.REBOOT.explain());
        assertThat(logged()).containsExactly(1, 2);
        rdmo("resume");
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 5));
        assertThat(rdmo("status")).doesNotContain("paused", "gap");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRebootAfterACleanStopOrUnderSyncHoldsNothing(boolean sync) throws IOException {
        long whileRunning = controlUnder(Worker.builder().sync(sync));
        if (sync) {
            reboot(whileRunning);
        } else {
            reboot();
        }

        sandbox.startWorker();
        Endpoint out = target.endpoint("sensor");
        send(out, 3, 3);
        out.flush(PATIENCE);

        assertThat(logged()).containsExactly(1, 2, 3);
        assertThat(rdmo("status")).doesNotContain("paused", "gap");
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aGroupThatOutlivedItsBatchesNeverSwallowsNewRequests(boolean published, boolean writerIsFirst)
            throws IOException {
        long unforced = controlUnder(Worker.builder());
        sendAndClose(3, 4);
        journalOnly(4);
        Stored.entries(store.journal()).getLast().put(4, published ? ~0 : 0);
        Stored.Place lost = Stored.batches(queue()).getLast();
        Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        reboot(unforced);

        if (!writerIsFirst) {
            startHeldWorker();
        }
        Endpoint out = target.endpoint("sensor");
        assertThat(out.checkpoint()).hasValue(3);
        send(out, 40, 41);
        if (writerIsFirst) {
            startHeldWorker();
        }
        rdmo("resume");
        out.flush(PATIENCE);

        assertThat(logged()).containsExactly(1, 2, 3, 40, 41);
        assertThat(rdmo("status")).contains("requests 4 to 4 had not reached the disk", "did not outlive the restart");
    }

    @Test
    void aSecondRebootDoesNotMakeNewRequestsPassForThoseOfTheLastGroup() throws IOException {
        long unforced = controlUnder(Worker.builder());
        sendAndClose(3, 4);
        journalOnly(4);
        Stored.entries(store.journal()).getLast().put(4, ~0);
        Stored.Place lost = Stored.batches(queue()).getLast();
        Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        reboot(unforced);
        sendAndClose(40, 41);
        reboot(unforced);

        startHeldWorker();
        rdmo("resume");
        awaitApplied(5);

        assertThat(logged()).containsExactly(1, 2, 3, 40, 41);
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("rdmo.reboot.seeds", 20));
    }

    @Tag("slow")
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void underSyncAProducerResumesExactlyAfterAnyLossOfWhatWasNotForced(long seed) throws IOException {
        Random random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
        Worker.Builder sync = Worker.builder().sync(true);
        int answered = 1 + random.nextInt(8);
        // The counters' page may have reached the disk at any time since it was last forced.
        List<byte[]> counters = new ArrayList<>();
        Endpoint first = target.endpoint("sensor");
        send(first, 1, answered);
        long flush = first.startFlush();
        byte[] beforeTheGroup = Files.readAllBytes(countersFile());
        sandbox.startWorker(sync);
        first.awaitFlush(flush, PATIENCE);
        sandbox.stopWorker();
        assertThat(Stored.entries(store.journal())).as("groups").hasSize(1);
        counters.add(beforeTheGroup);
        Stored.Place forced = Stored.batches(queue()).getLast();
        Endpoint writer = first;
        for (int number = answered + 1; number <= 24; number++) {
            counters.add(Files.readAllBytes(countersFile()));
            if (random.nextInt(10) == 0) {
                writer.close();
                writer = target.endpoint("sensor");
            }
            send(writer, number, number);
        }
        writer.close();
        counters.add(Files.readAllBytes(countersFile()));

        loseSome(random, forced);
        Stored.write(countersFile(), 0, counters.get(random.nextInt(3) == 0 ? 0 : random.nextInt(counters.size())));
        reboot();

        boolean workerIsFirst = random.nextBoolean();
        if (workerIsFirst) {
            sandbox.startWorker(sync);
        }
        Endpoint out = target.endpoint("sensor");
        int kept = (int) out.checkpoint().orElseThrow();
        assertThat(kept).isGreaterThanOrEqualTo(answered);
        assertThat(out.sequence()).as("the records and the flush").isEqualTo(kept + 1L);
        send(out, kept + 1, 30);
        if (!workerIsFirst) {
            sandbox.startWorker(sync);
        }
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 30));
    }

    /** Drops or tears pages and files of the queue, after the last batch that was forced. */
    private void loseSome(Random random, Stored.Place forced) throws IOException {
        for (Path file : Stored.queueFiles(queue())) {
            int start = file.equals(forced.file()) ? forced.offset() + forced.length() : 0;
            int fate = start == 0 ? random.nextInt(6) : -1;
            if (fate == 0) {
                Disk.deleteTree(file.getParent());
            } else if (fate == 1) {
                Stored.cut(file, 0);
            } else {
                for (int page = start & -PAGE; page < 20 * PAGE; page += PAGE) {
                    if (random.nextInt(5) == 0) {
                        int from = Math.max(start, page + (random.nextBoolean() ? 0 : 512 * random.nextInt(8)));
                        Stored.write(file, from, new byte[page + PAGE - from]);
                    }
                }
            }
        }
    }
}
