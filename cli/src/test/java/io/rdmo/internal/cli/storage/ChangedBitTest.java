package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Gap;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bits that change in the words that decide what runs. One in a word changes nothing, and more are named. */
class ChangedBitTest extends StorageFixture {
    private static final int PAGE_WORDS = 512;
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    /** Ten records are applied with a refusal that stands, and ten are queued. */
    private void leaveBacklog() throws IOException {
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 10);
            out.append(tails.pointer(8, target.create("small", 8)), record(0));
        }
        apply(11);
        sendAndClose(11, 20);
    }

    private void assertIsFinished(Target opened) {
        try (Endpoint out = opened.endpoint("sensor")) {
            assertThat(out.sequence()).isEqualTo(21);
            assertThat(out.checkpoint()).hasValue(20);
            out.append(opened.region("tails").pointer(0, opened.region("log")), record(21));
            assertThat(assertThrows(RefusedException.class, () -> out.flush(PATIENCE)))
                    .hasMessageStartingWith("append 11 of sensor refused: REGION_FULL");
        }
        assertThat(logged()).isEqualTo(numbers(1, 21));
    }

    /** Round N changes byte N of each word, so eight rounds change every byte of both files. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
    void aChangedBitInEveryWordAtRestChangesNothing(int round) throws IOException {
        leaveBacklog();
        store.endpoint("sensor").gaps().add(Gap.withoutRequests("an earlier loss"));
        String status = rdmo("status");
        Random random = new Random(round);
        for (Path file : List.of(countersFile(), path("control"))) {
            for (int word = 2; word < PAGE_WORDS; word++) {
                Cells.flip(file, 8L * word + round, 1 << random.nextInt(8));
            }
        }
        // A header counts as one word.
        for (Path file : List.of(
                countersFile(),
                path("control"),
                path("catalogue"),
                path("last-run"),
                path("journal/000000001"),
                path("endpoints/sensor/gaps"),
                sandbox.directory().resolve("bells"))) {
            Cells.flip(file, 8L * random.nextInt(2) + round, 1 << random.nextInt(8));
        }

        assertThat(rdmo("status")).isEqualTo(status);
        sandbox.startWorker();
        assertIsFinished(sandbox.open().target("default"));
        rdmo("replay", "--verify");
    }

    @Test
    void bitsThatChangeUnderARunningWorkerAndWriterChangeNothing() throws IOException {
        Random random = new Random(1);
        sandbox.startWorker();
        try (Arena arena = Arena.ofConfined();
                Endpoint out = target.endpoint("sensor")) {
            List<MemorySegment> pages = List.of(
                    Disk.map(countersFile(), 4096, MapMode.READ_WRITE, arena),
                    Disk.map(path("control"), 4096, MapMode.READ_WRITE, arena));
            for (int number = 1; number <= 200; number++) {
                for (MemorySegment page : pages) {
                    for (long word = 16; word < 704; word += 8) {
                        flipUnlessChanged(page, word, 1L << random.nextInt(64));
                    }
                }
                send(out, number, number);
                if (number % 20 == 0) {
                    target.pause(PATIENCE);
                    target.resume();
                }
                out.flush(PATIENCE);
                assertThat(tail.value()).isEqualTo((long) number * RECORD_BYTES);
            }
        }

        assertThat(logged()).isEqualTo(numbers(1, 200));
    }

    /** A word that nothing has read since its last change must not get a second. */
    private static void flipUnlessChanged(MemorySegment page, long offset, long bit) {
        long word = (long) WORD.getVolatile(page, offset);
        if (Cells.isWhole(word)) {
            WORD.compareAndSet(page, offset, word, word ^ bit);
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void worseDamageToCountersHaltsThatEndpointAloneUntilItIsDropped(boolean isRunning) throws IOException {
        leaveBacklog();
        target.pause("sensor", PATIENCE);
        if (isRunning) {
            sandbox.startWorker();
            target.pause("sensor", PATIENCE);
        }
        Cells.flip(countersFile(), Cells.COUNTERS_PAUSED, 3);
        String damage = countersFile() + " is damaged: the word at offset 128 fails its check";
        sandbox.expectError(damage);
        if (!isRunning) {
            sandbox.startWorker();
        }

        assertServed(target);
        eventually()
                .until(() -> !sandbox.logged("endpoint sensor of target default is halted")
                        .isEmpty());
        assertThat(rdmo("status")).contains(damage, "rdmo endpoint drop --force");
        assertThatThrownBy(() -> target.endpoint("sensor")).hasMessageContaining(damage);
        assertThat(logged()).isEqualTo(numbers(1, 10));
        rdmo("endpoint", "drop", "--force", "sensor");
        sendAndClose(11, 11);
        awaitApplied(1);
        assertThat(logged()).isEqualTo(numbers(1, 11));
    }

    /** Cells that each of the worker's threads reads or writes as it serves and stops. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {64, 80, 128, 192, 208, 320, 336})
    void worseDamageToControlUnderAWorkerDisturbsNoOtherTarget(int cell) throws IOException {
        Target neighbour = sandbox.open().target("neighbour");
        sandbox.startWorker();
        sendAndClose(1, 1);
        awaitApplied(1);
        sandbox.expectError(path("control") + " is damaged");
        try (Endpoint out = target.endpoint("sensor")) {
            target.pause(PATIENCE);
            send(out, 2, 2);
        }
        target.resume();

        Cells.flip(path("control"), cell + 8L, 3);

        assertServed(neighbour);
        neighbour.pause(PATIENCE);
        sandbox.restartWorker();
        neighbour.resume();
        neighbour.pause(PATIENCE);
        assertThat(logged()).isIn(numbers(1, 1), numbers(1, 2));
        assertThatThrownBy(() -> sandbox.store().target("default"))
                .hasMessageContainingAll("the word at offset " + (cell + 8) + " fails its check", "rdmo target drop");
        assertThat(sandbox.logged("--skip-damage")).isEmpty();
        rdmo("target", "drop", "default", "--force");
        assertServed(sandbox.open().target("default"));
    }

    @Test
    void aChangedBitInTheLengthOfAnyQueuedBatchIsNamedAsDamage() throws IOException {
        sendAndClose(1, 3);
        for (Stored.Place batch : Stored.batches(queue())) {
            for (int bit = 0; bit < Integer.SIZE; bit++) {
                Cells.flip(batch.file(), batch.offset() + bit / 8L, 1 << (bit % 8));
                assertThat(Commands.run(sandbox.directory(), "inspect").out())
                        .as("with bit %d of the length at %d", bit, batch.offset())
                        .contains("is damaged");
                Cells.flip(batch.file(), batch.offset() + bit / 8L, 1 << (bit % 8));
            }
        }
    }

    @Test
    void aCopiedOrRenamedFolderIsNeverRunAndHaltsNothingElse() throws Exception {
        leaveBacklog();
        Path copy = path("endpoints/sensor.bak");
        Path foreign = sandbox.directory().resolve("targets/neighbour/endpoints/sensor");
        Target neighbour = sandbox.open().target("neighbour");
        for (Path folder : List.of(copy, foreign)) {
            assertThat(new ProcessBuilder("cp", "-a", path("endpoints/sensor").toString(), folder.toString())
                            .start()
                            .waitFor())
                    .isZero();
            sandbox.expectError(folder + " is a copy of another endpoint's folder");
        }

        sandbox.startWorker();

        assertIsFinished(target);
        assertServed(neighbour);
        assertThat(rdmo("status"))
                .contains(copy + " is a copy", "rdmo endpoint drop sensor.bak --force --target default");
        rdmo("endpoint", "drop", "sensor.bak", "--force", "--target", "default");
        assertThat(copy).doesNotExist();
        assertThat(logged()).isEqualTo(numbers(1, 21));
        rdmo("replay", "--verify");
    }
}
