package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Hold;
import io.rdmo.worker.Worker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No reader believes a ring that may be torn, until an operator has resumed its target. */
@Tag("slow")
class HeldRingTest extends Fixture {
    private static final long ANOTHER_BOOT = 0x0b007;

    /** Leaves the ring's stamp as a power cut under the running worker would, and no worker. */
    private void losePower() throws IOException {
        long boot = peek(ring, RingLayout.UNFORCED_BOOT);
        long inode = peek(ring, RingLayout.WRITTEN_INODE);
        long birth = peek(ring, RingLayout.WRITTEN_BIRTH);
        sandbox.stopWorker();
        poke(ring, RingLayout.WRITTEN_BIRTH, birth);
        poke(ring, RingLayout.UNFORCED_BOOT, boot == 0 ? 0 : ANOTHER_BOOT);
        poke(ring, RingLayout.WRITTEN_INODE, inode);
    }

    private void assertHeldUntilResumed(Path directory, String... records) throws Exception {
        for (Consumer consumer : Consumer.values()) {
            Consumer.Run run = consumer.run(ring, 0);
            assertThat(run.records()).as("in %s", consumer).isEmpty();
            assertThat(run.error()).contains("is held", "rdmo resume");
        }
        for (Commands.Result tail :
                List.of(attempt(directory, "tail", "events"), attempt(directory, "tail", "events", "--consume"))) {
            assertThat(tail.status()).isEqualTo(3);
            assertThat(tail.out()).isEmpty();
            assertThat(tail.err()).contains("is held", "rdmo resume");
        }
        rdmo(directory, "resume");
        assertReadable(records);
    }

    private void assertReadable(String... records) throws Exception {
        for (Consumer consumer : Consumer.values()) {
            assertThat(consumer.run(ring, 0)).isEqualTo(new Consumer.Run(List.of(records), 16L * records.length, ""));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void powerLossHoldsEveryReaderWhetherOrNotAWorkerHasStarted(boolean hasWorker) throws Exception {
        push("one");
        losePower();
        if (hasWorker) {
            sandbox.expectError("target collector");
            sandbox.startWorker();
            eventually().until(sandbox.store().target("collector").control()::isHeld);
        }
        target.pause(PATIENCE);
        target.resume();

        assertHeldUntilResumed(sandbox.directory(), "one");
    }

    /** Fills the ring with one lap that is consumed, and another that is not, and returns the file after the first. */
    private byte[] pushTwoLaps() throws IOException {
        push(lap("old"));
        rdmo(sandbox.directory(), "tail", "events", "--consume");
        byte[] afterFirst = Files.readAllBytes(ring.path().orElseThrow());
        push(lap("new"));
        return afterFirst;
    }

    private static String[] lap(String word) {
        return IntStream.range(0, CAPACITY / 16).mapToObj(n -> word + n).toArray(String[]::new);
    }

    @ParameterizedTest
    @CsvSource({"320, 128, rewritten from history", "64, 16, tail was moved from 256 to 512"})
    void resumeMendsFromHistoryWhatDidNotReachTheDisk(int offset, int length, String report) throws Exception {
        byte[] old = pushTwoLaps();
        losePower();
        try (RandomAccessFile file =
                new RandomAccessFile(ring.path().orElseThrow().toFile(), "rw")) {
            file.seek(offset);
            file.write(old, offset, length);
        }

        assertThat(attempt(sandbox.directory(), "resume").err()).contains(report);

        assertThat(Consumer.JAVA.run(ring, 0).records()).containsExactly(lap("new"));
    }

    @Test
    void resumeTakesBackATailThatReachedTheDiskWithoutItsRecordsOrTheirHistory() throws Exception {
        push(lap("old"));
        rdmo(sandbox.directory(), "tail", "events", "--consume");
        losePower();
        poke(ring, RingLayout.TAIL, 2 * CAPACITY);

        assertThat(attempt(sandbox.directory(), "resume").err()).contains("tail was moved from 512 to 256");

        assertThat(Consumer.JAVA.run(ring, 0)).isEqualTo(new Consumer.Run(List.of(), CAPACITY, ""));
    }

    private Commands.Result resumeWithTemporaryFolder(Path folder) {
        Map<String, String> variables = Map.of("RDMO_DIR", sandbox.directory().toString(), "TMPDIR", folder.toString());
        return Commands.run(variables, new ByteArrayOutputStream(), "resume", "--target", "collector");
    }

    @Test
    void resumeNeedsNoTemporaryFolderAndKeepsTheHoldIfTheOneThatItHasFails() throws Exception {
        push(lap("old"));
        rdmo(sandbox.directory(), "tail", "events", "--consume");
        losePower();
        poke(ring, RingLayout.TAIL, 2 * CAPACITY);

        Commands.Result failed = resumeWithTemporaryFolder(Files.createFile(sandbox.file("no-folder")));
        assertThat(failed.status()).isEqualTo(3);
        assertThat(failed.err()).contains("nothing was resumed", "TMPDIR");
        assertThat(Consumer.JAVA.run(ring, 0).error()).contains("is held");

        assertThat(resumeWithTemporaryFolder(sandbox.file("absent")).status()).isZero();
        assertThat(Consumer.JAVA.run(ring, 0)).isEqualTo(new Consumer.Run(List.of(), CAPACITY, ""));
    }

    @Test
    void aCleanStopAndPowerLossUnderSyncHoldNothing() throws Exception {
        push("one");
        sandbox.stopWorker();
        assertThat(List.of(peek(ring, RingLayout.UNFORCED_BOOT), peek(ring, RingLayout.WRITTEN_INODE)))
                .containsOnly(0L);
        sandbox.startWorker(Worker.builder().sync(true));
        push("two");

        losePower();

        assertReadable("one", "two");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCopyOfABusyDirectoryIsHeld(boolean sync) throws Exception {
        sandbox.stopWorker();
        sandbox.startWorker(Worker.builder().sync(sync));
        push("one");

        Path copy = copy(sandbox.directory(), sandbox.file("copy"));
        open(copy);

        assertHeldUntilResumed(copy, "one");
    }

    @Test
    void aCopyOfABusyRingIsHeldThoughItHasTheInodeOfItsDeletedOriginal() throws Exception {
        push("one");
        Path copy = copy(sandbox.directory(), sandbox.file("copy"));
        open(copy);

        // No test can choose a file's inode, so the stamp is given the copy's.
        poke(ring, RingLayout.WRITTEN_INODE, (Long)
                Files.getAttribute(ring.path().orElseThrow(), "unix:ino"));

        assertHeldUntilResumed(copy, "one");
    }

    @Test
    void aCopyNeitherHoldsNorRewindsTheOriginalsRingInAChosenFile() throws Exception {
        ring = target.createRing("placed", 512, sandbox.file("placed.region"));
        push("one");
        Path copy = copy(sandbox.directory(), sandbox.file("copy"));
        push("two");

        sandbox.own(Directory.open(copy)).target("collector").hold(Hold.COPY);
        assertReadable("one", "two");
        stop();
        rdmo(copy, "resume");

        assertReadable("one", "two");
    }

    @Test
    void anExportOfARingThatMayBeTornIsHeldToo() throws Exception {
        push("one");
        losePower();

        rdmo(sandbox.directory(), "export", sandbox.file("backup").toString());
        open(sandbox.file("backup"));

        assertHeldUntilResumed(sandbox.file("backup"), "one");
    }

    @ParameterizedTest
    @EnumSource
    void aSleeperHearsOfTheTargetsHoldAndGoesOnAfterIt(Language language) throws Exception {
        Driver reader = readerAt(0, language);
        reader.tell("next", LONG_MILLIS);

        sandbox.stopWorker();
        sandbox.store().target("collector").hold(Hold.FAILED_FORCE);

        assertThat(reader.answer()).startsWith("held");
        rdmo(sandbox.directory(), "resume");
        sandbox.startWorker();
        push("one");
        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "one"));
    }

    @Test
    void anOpenReaderInJavaHearsOfTheTargetsHold() throws Exception {
        RingReader reader = ring.reader();
        sandbox.stopWorker();

        sandbox.store().target("collector").hold(Hold.FAILED_FORCE);

        assertThatThrownBy(() -> reader.next(PATIENCE))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("is held");
    }

    @Test
    void aLiveWorkerVouchesForItsRingToReadersWithAnotherBootIdAndKeepsNoDescriptorForThat() throws Exception {
        push("one");

        poke(ring, RingLayout.UNFORCED_BOOT, ANOTHER_BOOT);

        assertReadable("one");
        eventually().until(() -> !sandbox.descriptors().contains(ring.path().orElseThrow()));
    }

    @Test
    void everyLanguageKnowsTheStampOfItsOwnBootWhenTheWorkerHasBeenKilled() throws Exception {
        push("one");
        long boot = peek(ring, RingLayout.UNFORCED_BOOT);
        losePower();

        assertThat(boot).isNotZero();
        poke(ring, RingLayout.UNFORCED_BOOT, boot);

        assertReadable("one");
    }

    @Test
    void aChosenFileIsLeftWithoutAStampWhenItsRingIsDropped() throws Exception {
        ring = target.createRing("placed", 512, sandbox.file("placed.region"));
        push("one");
        assertThat(peek(ring, RingLayout.UNFORCED_BOOT)).isNotZero();

        target.dropRegion("placed", PATIENCE);

        assertThat(peek(ring, RingLayout.UNFORCED_BOOT)).isZero();
    }
}
