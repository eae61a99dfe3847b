package io.rdmo.it.readers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.worker.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The recipe for exactly once gets every new record, or is told that its position means nothing any more. */
class RestoredRingTest extends Fixture {
    enum Restore {
        EXPORT,
        COLD_COPY,
        COPY_BACK_IN_PLACE,
        NEW_DIRECTORY
    }

    private static final List<String> NEW = List.of("new 1", "new 2", "new 3", "new 4", "new 5");

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void aPositionFromBeforeARestoreIsRefusedAndForgettingItGetsEveryRecord(Restore restore) throws Exception {
        Path backup = sandbox.file("backup");
        if (restore == Restore.EXPORT) {
            rdmo(sandbox.directory(), "export", backup.toString());
        }
        stop();
        if (restore == Restore.COLD_COPY || restore == Restore.COPY_BACK_IN_PLACE) {
            copy(sandbox.directory(), backup);
        }
        sandbox.startWorker();
        open(sandbox.directory());
        push("old 1", "old 2", "old 3");
        long stored = Consumer.JAVA.run(ring, 0).position();
        stop();

        if (restore == Restore.COPY_BACK_IN_PLACE) {
            // Only the ring goes back, which nothing else in the directory can show.
            Path file = ring.path().orElseThrow();
            Files.write(
                    file, Files.readAllBytes(backup.resolve(sandbox.directory().relativize(file))));
        }
        serve(restore == Restore.COPY_BACK_IN_PLACE ? sandbox.directory() : backup);
        push(NEW.toArray(String[]::new));

        for (Consumer consumer : Consumer.values()) {
            Consumer.Run run = consumer.run(ring, stored);
            assertThat(run.records()).as("in %s", consumer).isEmpty();
            assertThat(run.error()).contains("restored from a backup", "forget the stored position");
        }
        assertThat(Consumer.JAVA.run(ring, 0).records()).isEqualTo(NEW);
    }

    @ParameterizedTest
    @EnumSource
    void aStoppedDirectoryThatIsCopiedWholeCarriesOnFromAPositionThatWasNeverReleased(Consumer consumer)
            throws Exception {
        push("one", "two");
        long stored = consumer.run(ring, 0).position();
        push("three");
        stop();

        serve(copy(sandbox.directory(), sandbox.file("moved")));
        push("four");

        assertThat(consumer.run(ring, stored)).isEqualTo(new Consumer.Run(List.of("three", "four"), 64, ""));
    }

    @ParameterizedTest
    @EnumSource
    void anExportOfALiveRingCarriesOnIfTheConsumerHasGoneNoFurther(Consumer consumer) throws Exception {
        push("one", "two");
        long stored = consumer.run(ring, 0).position();
        push("three");
        rdmo(sandbox.directory(), "export", sandbox.file("backup").toString());

        open(sandbox.file("backup"));

        assertThat(consumer.run(ring, stored)).isEqualTo(new Consumer.Run(List.of("three"), 48, ""));
        assertThat(rdmo(sandbox.file("backup"), "tail", "events", "--json")).contains("sensor");
    }

    @ParameterizedTest
    @EnumSource
    void aPositionThatAReaderWithoutTheNoteWasGivenStillCounts(Consumer consumer) throws Exception {
        push("one", "two", "three");
        poke(ring, RingLayout.PLAIN_READER_PID, 4242);

        assertThat(consumer.run(ring, 32)).isEqualTo(new Consumer.Run(List.of("three"), 48, ""));
    }

    @Test
    void aBackupThatAReaderWithoutTheNoteReadLastIsFoundOutAllTheSame() throws Exception {
        push("one");
        poke(ring, RingLayout.PLAIN_READER_PID, 4242);
        sandbox.restartWorker();
        push("new 1", "new 2");

        assertThat(Consumer.JAVA.run(ring, 32).error()).contains("restored");
        assertThat(Consumer.JAVA.run(ring, 16).records()).containsExactly("new 1", "new 2");
    }

    @Test
    void lookingAtARestoredRingDoesNotHideTheRestore() throws Exception {
        push(NEW.toArray(String[]::new));

        rdmo(sandbox.directory(), "tail", "events");
        rdmo(sandbox.directory(), "tail", "events", "--consume", "--count", "1");

        assertThat(Consumer.JAVA.run(ring, 48).error()).contains("restored");
    }

    @Test
    void aRingThatSkipDamageStartsAfreshRefusesItsOldPositions() throws Exception {
        push("old 1", "old 2");
        long stored = Consumer.JAVA.run(ring, 0).position();
        sandbox.stopWorker();
        poke(ring, 0, 0x0bad);
        rdmo(sandbox.directory(), "resume", "--skip-damage");
        sandbox.startWorker();
        push(NEW.toArray(String[]::new));

        assertThat(Consumer.JAVA.run(ring, stored).error()).contains("made again");
    }

    @ParameterizedTest
    @EnumSource
    void aLiveReaderNoticesThatItsFileHasGoneBack(Language language) throws Exception {
        push("one");
        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "one"));

        poke(ring, RingLayout.GIVEN, 0);
        push("other");

        assertThat(reader.ask("next", 0)).startsWith("restored");
    }

    @Test
    void aLiveReaderInJavaNoticesThatItsFileHasGoneBack() throws Exception {
        push("one");
        RingReader reader = ring.reader();
        assertThat(reader.next()).isTrue();

        poke(ring, RingLayout.GIVEN, 0);
        push("other");

        assertThatThrownBy(reader::next)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("restored");
        assertThat(reader.position()).isEqualTo(16);
        assertThat(reader.payload().asByteBuffer()).isEqualTo(UTF_8.encode("one"));
    }

    @Tag("slow")
    @Test
    void aReaderWhoseNoteCannotBeForcedGivesNoRecordAndReleasesNone() throws Exception {
        List<String> strace = List.of(
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                "/dev/null",
                "-e",
                "trace=msync",
                "-e",
                "inject=msync:error=EIO:when=1");
        Needs.requireWrapper(strace, "strace");
        push("one", "two", "three");
        stop();

        Jvm unlucky = Jvm.brief(sandbox, strace, PersistentReaderMain.class);
        unlucky.finish();

        assertThat(unlucky.linesStarting("next"))
                .hasSize(2)
                .allSatisfy(line -> assertThat(line).contains("cannot force", "open the reader again"));
        try (RingReader reader = ring.reader()) {
            assertThat(reader.next()).isTrue();
            assertThat(reader.payload().asByteBuffer()).isEqualTo(UTF_8.encode("one"));
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"C, false, 0", "C, true, 1", "PYTHON, false, 0", "PYTHON, true, 1"})
    void aReaderForcesItsNoteOnlyWhereTheRecordsAreForced(Language language, boolean sync, long forces)
            throws Exception {
        Path trace = sandbox.file("trace");
        List<String> command = new ArrayList<>(List.of("strace", "-e", "trace=msync", "-o", trace.toString()));
        Needs.requireWrapper(command, "strace");
        command.addAll(language.driver());
        sandbox.stopWorker();
        sandbox.startWorker(Worker.builder().sync(sync));
        push("one", "two");

        try (Driver reader = new Driver(command)) {
            assertThat(reader.ask("open", ring.path().orElseThrow())).isEqualTo(openedAt(0));
            assertThat(List.of(reader.ask("next", 0), reader.ask("next", 0))).endsWith(line(32, "two"));
            assertThat(reader.ask("close")).isEqualTo("closed");
            reader.endInput();
            assertThat(reader.answer()).isEqualTo("exit 0");
        }

        assertThat(Files.readAllLines(trace))
                .filteredOn(call -> call.contains("MS_SYNC"))
                .hasSize((int) forces);
    }
}
