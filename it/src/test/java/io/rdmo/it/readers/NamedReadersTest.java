package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.NamedReader;
import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Main;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Java, C and Python share a ring's named readers. */
@Tag("slow")
class NamedReadersTest extends Fixture {
    private static final int TABLE = 64 << 10;
    private static final int IN_USE = TABLE + 16;
    private static final int FIRST_POSITION = TABLE + 128;

    private Path file() {
        return ring.path().orElseThrow();
    }

    private long head() throws IOException {
        return RingLayout.head(peek(ring, RingLayout.HEAD));
    }

    private Driver named(String name, Language language) throws Exception {
        Driver reader = start(language);
        assertThat(reader.ask("open", file(), name)).startsWith("generation");
        return reader;
    }

    private String consume(Path directory, String name) {
        return rdmo(directory, "tail", "events", "--consume", "--reader", name);
    }

    @ParameterizedTest
    @EnumSource
    void eachLanguageCreatesListsConsumesAndDrops(Language language) throws Exception {
        Driver driver = start(language);
        push("one");
        try (RingReader _ = ring.reader()) {
            assertThat(driver.ask("readers-create", file(), "old", "oldest")).startsWith("busy");
        }
        assertThat(driver.ask("open", file(), "old")).startsWith("no-reader");
        assertThat(driver.ask("readers-create", file(), "old", "oldest")).isEqualTo("done");
        assertThat(driver.ask("readers-create", file(), "new", "tail")).isEqualTo("done");
        assertThat(driver.ask("readers-create", file(), "old", "tail")).isEqualTo("done");
        assertThat(ring.readers())
                .containsExactly(new NamedReader("new", 16, 0, false), new NamedReader("old", 0, 16, false));
        assertThat(driver.ask("open", file())).startsWith("needs-name");
        for (String bad : List.of("-x", "a/b", "x".repeat(65))) {
            assertThat(driver.ask("readers-create", file(), bad, "tail")).startsWith("invalid");
        }
        try (RingReader _ = ring.reader("old")) {
            assertThat(driver.ask("readers-list", file())).isEqualTo("readers new@16+0 old@0+16*");
            assertThat(driver.ask("open", file(), "old"))
                    .startsWith("busy")
                    .contains("process " + ProcessHandle.current().pid());
            assertThat(driver.ask("readers-drop", file(), "old")).startsWith("busy");
        }

        push("two");
        assertThat(driver.ask("open", file(), "old")).isEqualTo(openedAt(0));
        assertThatThrownBy(() -> ring.reader("old")).hasMessageContaining("process " + driver.pid());
        assertThat(driver.ask("release-to", 32)).startsWith("restored");
        assertThat(driver.ask("next", 0)).isEqualTo(line(16, "one"));
        assertThat(driver.ask("next", 0)).isEqualTo(line(32, "two"));
        assertThat(driver.ask("release")).isEqualTo("at 32");
        assertThat(head()).isEqualTo(16);
        assertThat(driver.ask("readers-drop", file(), "new")).isEqualTo("done");
        assertThat(head()).isEqualTo(32);
        assertThat(driver.ask("readers-drop", file(), "new")).startsWith("no-reader");

        push("three");
        driver.ask("close");
        assertThat(driver.ask("readers-drop", file(), "old")).isEqualTo("done");
        assertThat(Files.size(file())).isEqualTo(512);
        assertThat(Consumer.JAVA.run(ring, 0).records()).containsExactly("three");
    }

    @ParameterizedTest
    @EnumSource
    void eachLanguageStopsAtSixtyFourReadersAndKnowsTheLongestName(Language language) throws Exception {
        Driver driver = start(language);
        for (int number = 0; number < 63; number++) {
            ring.createReader("r" + number);
        }
        String longest = "x".repeat(64);
        assertThat(driver.ask("readers-create", file(), longest, "tail")).isEqualTo("done");
        assertThat(driver.ask("readers-create", file(), "more", "tail")).contains("64 named readers");
        assertThatThrownBy(() -> ring.createReader("more")).hasMessageContaining("64 named readers");
        assertThat(ring.readers().getLast().name()).isEqualTo(longest);
        assertThat(driver.ask("open", file(), longest)).isEqualTo(openedAt(0));
    }

    /** A create or a drop that is killed leaves one of these files, whichever way it was going. */
    @ParameterizedTest
    @EnumSource
    void whateverStepAKillInterruptsTheNextProcessFinishesOrUndoes(Language language) throws Exception {
        Driver driver = start(language);
        push("one");
        ring.createReader("a");
        byte[] whole = Files.readAllBytes(file());
        for (int fileBytes : new int[] {512, TABLE + 100, whole.length, -1}) {
            for (boolean inJava : new boolean[] {true, false}) {
                rewrite(Arrays.copyOf(whole, fileBytes < 0 ? whole.length : fileBytes));
                if (fileBytes > IN_USE || fileBytes < 0) {
                    poke(ring, IN_USE, 0);
                }
                poke(ring, RingLayout.HEAD, fileBytes < 0 ? RingLayout.NAMED : 0);
                assertThat(ring.readers()).isEmpty();
                if (inJava) {
                    ring.reader().close();
                } else {
                    assertThat(driver.ask("open", file())).isEqualTo(openedAt(0));
                    driver.ask("close");
                }
                assertThat(List.of(Files.size(file()), peek(ring, RingLayout.VERSION), peek(ring, RingLayout.HEAD)))
                        .containsExactly(512L, 1L, 0L);
            }
        }

        rewrite(whole);
        poke(ring, FIRST_POSITION, 1);
        assertThat(driver.ask("readers-list", file())).isEqualTo("readers a@0+16");
        poke(ring, FIRST_POSITION, 3);
        assertThat(driver.ask("readers-list", file())).isEqualTo("readers a@16+0");

        // A release stores the position before it raises the head.
        poke(ring, RingLayout.HEAD, RingLayout.NAMED);
        assertThat(driver.ask("open", file(), "a")).isEqualTo(openedAt(16));
        assertThat(head()).isEqualTo(16);
        poke(ring, RingLayout.HEAD, RingLayout.NAMED);
        assertThat(driver.ask("next", 0)).startsWith("timeout");
        assertThat(head()).isEqualTo(16);
    }

    @ParameterizedTest
    @EnumSource
    void aTableThatDoesNotFitLeavesTheRingAsItWas(Language language) throws Exception {
        push("one");
        Driver driver = sandbox.own(new Driver(withRoomForPartOfTheTable(language.driver())));

        assertThat(driver.ask("readers-create", file(), "a", "tail")).startsWith("system");

        assertHasOneRecordAndNoTable();
    }

    @Test
    void aTableThatDoesNotFitIsReportedWithItsRing() throws Exception {
        push("one");
        String[] line = "reader create events a --at-tail --target collector".split(" ", -1);
        List<String> command =
                Jvm.command(Jvm.quickFlags(), Jvm.CLASS_PATH, Main.class, "--dir=" + sandbox.directory(), line);

        Jvm create = Jvm.run(sandbox, withRoomForPartOfTheTable(command));

        create.finish(3);
        assertThat(create.errors()).contains("table of named readers", "ring events", "File too large");
        assertHasOneRecordAndNoTable();
    }

    /** A limit on the size of files fails a write part of the way, as a full disk does. */
    private static List<String> withRoomForPartOfTheTable(List<String> command) {
        String limit = "trap '' XFSZ && ulimit -f " + (TABLE / 512 + 2) + " && exec \"$@\"";
        return Stream.concat(Stream.of("sh", "-c", limit, "sh"), command.stream())
                .toList();
    }

    private void assertHasOneRecordAndNoTable() throws Exception {
        assertThat(List.of(Files.size(file()), peek(ring, RingLayout.VERSION), peek(ring, RingLayout.HEAD)))
                .containsExactly(512L, 1L, 0L);
        assertThat(Consumer.JAVA.run(ring, 0).records()).containsExactly("one");
    }

    @Test
    void pythonWithoutExecutableMemoryChangesNoNamedReaderAndReadsARingThatHasNone() throws Exception {
        Driver python = start(Language.PYTHON);
        assumeTrue(python.ask("forbid-new-code").equals("forbidden"));
        push("one");
        assertThat(python.ask("readers-create", file(), "a", "tail")).startsWith("unsupported");
        assertThat(Files.size(file())).isEqualTo(512);

        ring.createReader("a");
        assertThat(List.of(python.ask("open", file(), "a"), python.ask("readers-drop", file(), "a")))
                .allSatisfy(
                        answer -> assertThat(answer).startsWith("unsupported").contains("MemoryDenyWriteExecute"));
        assertThat(python.ask("readers-list", file())).isEqualTo("readers a@0+16");

        ring.dropReader("a");
        assertThat(python.ask("open", file())).isEqualTo(openedAt(0));
        assertThat(python.ask("consume", 0, 1)).isEqualTo(line(16, "one"));
    }

    /** Never empties the file, which the worker has mapped. */
    private void rewrite(byte[] bytes) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file().toFile(), "rw")) {
            out.write(bytes);
            out.setLength(bytes.length);
        }
    }

    @ParameterizedTest
    @EnumSource
    void damageToAReaderOrTheTableReleasesNothingAndADropClearsIt(Language language) throws Exception {
        Driver driver = start(language);
        ring.createReader("a");
        ring.createReader("b");
        push("one", "two");

        poke(ring, FIRST_POSITION, 20);
        assertThat(driver.ask("open", file(), "a")).startsWith("damaged").contains("drop the reader");
        assertThatThrownBy(() -> ring.reader("a")).hasMessageContaining("drop the reader");
        assertThat(driver.ask("open", file(), "b")).isEqualTo(openedAt(0));
        assertThat(driver.ask("consume", 0, 1)).isEqualTo(line(16, "one"));
        driver.ask("close");
        assertThat(head()).isZero();

        poke(ring, TABLE, 0);
        assertThat(driver.ask("open", file())).contains("lost its table");
        assertThat(driver.ask("readers-create", file(), "c", "tail")).contains("lost its table");
        assertThatThrownBy(ring::readers)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("lost its table");
        assertThat(driver.ask("readers-drop", file(), "a")).isEqualTo("done");
        assertThat(Consumer.JAVA.run(ring, 0).records()).containsExactly("one", "two");
    }

    @ParameterizedTest
    @EnumSource
    void aPositionThatPowerLossLeftBehindTheHeadGoesOnFromTheHead(Language language) throws Exception {
        sandbox.stopWorker();
        sandbox.startWorker(Worker.builder().sync(true));
        ring.createReader("a");
        push("one");
        consume(sandbox.directory(), "a");
        push("two");
        try (Driver reader = named("a", language)) {
            assertThat(reader.ask("next", 0)).isEqualTo(line(32, "two"));
            assertThat(reader.ask("release")).isEqualTo("at 32");
        }
        poke(ring, FIRST_POSITION, 0);

        try (RingReader reader = ring.reader("a")) {
            assertThat(reader.position()).isEqualTo(32);
        }
        assertThat(start(language).ask("open", file(), "a")).isEqualTo(openedAt(32));
    }

    @Test
    void readersThatAreKilledLoseNoRecordWhileOthersAreCreatedAndDroppedAndKilled() throws Exception {
        int rounds = 3;
        int each = 400;
        Random random = new Random(15);
        List<String> names = List.of("c", "python", "java");
        names.forEach(ring::createReader);
        for (int number = 1; number <= (rounds + 1) * each; number++) {
            out.push(ring, Integer.toString(number).getBytes(UTF_8));
        }
        try (RingReader java = ring.reader("java")) {
            for (int round = 0; round <= rounds; round++) {
                int last = round == rounds ? (rounds + 1) * each : round * each + 1 + random.nextInt(each);
                try (Driver churn = start(round % 2 == 0 ? Language.C : Language.PYTHON);
                        Driver c = named("c", Language.C);
                        Driver python = named("python", Language.PYTHON)) {
                    assertThat(churn.ask("readers-churn", file(), "passing")).isEqualTo("churning");
                    List<NamedReader> before = ring.readers();
                    c.tell("consume", LONG_MILLIS, Integer.MAX_VALUE);
                    python.tell("consume", LONG_MILLIS, Integer.MAX_VALUE);
                    while (java.position() < 16L * last) {
                        assertThat(java.next(PATIENCE)).isTrue();
                        assertThat(new String(java.payload().toArray(ValueLayout.JAVA_BYTE), UTF_8))
                                .isEqualTo(Long.toString(java.position() / 16));
                        java.release();
                    }
                    // The others are at most a ring's length behind, and are killed wherever they have got to.
                    long reached = round == rounds ? java.position() : java.position() - CAPACITY;
                    assertSawInOrder(c, before.getFirst().position(), reached);
                    assertSawInOrder(python, before.getLast().position(), reached);
                }
                ring.dropReader("passing");
                assertThat(ring.readers()).extracting(NamedReader::name).containsExactlyInAnyOrderElementsOf(names);
            }
        }
        out.flush(PATIENCE);
    }

    private void assertSawInOrder(Driver reader, long from, long to) throws InterruptedException {
        for (long position = from + 16; position <= to; position += 16) {
            assertThat(reader.answer()).isEqualTo(line(position, Long.toString(position / 16)));
        }
    }

    @Test
    void anExportHasEachReaderWhereItWasAndRefusesALaterPosition() throws Exception {
        ring.createReader("fast");
        ring.createReader("slow");
        push("one");
        consume(sandbox.directory(), "fast");
        push("two");
        Path backup = sandbox.file("backup");
        rdmo(sandbox.directory(), "export", backup.toString());
        rdmo(sandbox.directory(), "replay", "--verify");

        serve(backup);
        push("three");

        try (RingReader reader = ring.reader("fast")) {
            assertThatThrownBy(() -> reader.release(32)).hasMessageContaining("restored from a backup");
        }
        assertThat(consume(backup, "fast")).isEqualTo("two\nthree\n");
        assertThat(consume(backup, "slow")).isEqualTo("one\ntwo\nthree\n");
    }

    @Test
    void aCopyOfABusyRingHoldsItsReadersAndResumeBringsBackThoseBeyondItsTail() throws Exception {
        ring.createReader("ahead");
        ring.createReader("behind");
        push("one");
        Path copy = copy(sandbox.directory(), sandbox.file("copy"));
        open(copy);
        // A copy reads the table after the header, by when a reader may have gone on.
        poke(ring, FIRST_POSITION, 64);
        List<String> refusals = new ArrayList<>();
        for (Language language : Language.values()) {
            refusals.add(start(language).ask("open", file(), "ahead"));
        }
        refusals.add(attempt(copy, "tail", "events", "--consume", "--reader", "ahead")
                .err());
        assertThat(refusals).allMatch(refusal -> refusal.contains("is held"));

        rdmo(copy, "resume");

        assertThat(peek(ring, RingLayout.HEAD)).isEqualTo(RingLayout.NAMED);
        assertThat(consume(copy, "ahead")).isEmpty();
        assertThat(consume(copy, "behind")).isEqualTo("one\n");
    }

    @Test
    void aChosenFileKeepsItsReadersThroughADropAndAnAdoption() throws Exception {
        Path chosen = sandbox.file("chosen.ring");
        ring = target.createRing("chosen", 520, chosen);
        ring.createReader("a");
        push("one");
        Driver reader = named("a", Language.C);
        target.dropRegion("chosen", PATIENCE);
        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "one"));
        assertThat(reader.ask("next", LONG_MILLIS)).startsWith("dropped");
        assertThatThrownBy(() -> ring.createReader("b")).hasMessageContaining("has been dropped");
        reader.close();

        ring = target.createRing("again", 520, chosen);

        assertThat(ring.readers()).containsExactly(new NamedReader("a", 0, 16, false));
    }
}
