package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Needs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers learn that their file is no longer a region's, or no longer the same target's. */
class GoneRegionTest extends Fixture {
    private Driver rowReader(Language language, Region guards, Region table) throws Exception {
        Driver reader = start(language);
        assertThat(reader.ask("map", guards.path().orElseThrow(), table.path().orElseThrow()))
                .isEqualTo("mapped");
        assertThat(row(reader)).isEqualTo("0 00");
        return reader;
    }

    private static String row(Driver reader) throws Exception {
        return reader.ask("row", 0, 8, 1, 0);
    }

    private Region table(String name, boolean inChosenFile) {
        return inChosenFile ? target.create(name, 64, sandbox.file(name + ".region")) : target.create(name, 64);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"C, false", "C, true", "PYTHON, false", "PYTHON, true"})
    void theVeryNextReadOfARowFailsOnceEitherOfItsRegionsIsDropped(Language language, boolean inChosenFile)
            throws Exception {
        Region kept = table("kept", inChosenFile);
        Region doomed = table("doomed", inChosenFile);
        List<Driver> readers = List.of(rowReader(language, kept, doomed), rowReader(language, doomed, kept));

        target.dropRegion("doomed", PATIENCE);
        target.create("doomed", 64);

        for (Driver reader : readers) {
            assertThat(row(reader)).startsWith("dropped");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aContainerThatHasOnlyTheRegionsFileMountedLearnsOfTheDrop(Language language) throws Exception {
        String file = table("table", false).path().orElseThrow().toString();
        String inside = Files.createFile(sandbox.file("inside")).toString();
        List<String> command = new ArrayList<>(List.of(
                "unshare", "-m", "sh", "-c", "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"", file, inside));
        Needs.requireWrapper(command, "the right to mount");
        command.addAll(language.driver());
        Driver reader = sandbox.own(new Driver(command));
        assertThat(List.of(reader.ask("map", inside, inside), row(reader))).containsExactly("mapped", "0 00");

        target.dropRegion("table", PATIENCE);

        assertThat(row(reader)).startsWith("dropped");
    }

    @ParameterizedTest
    @EnumSource
    void aChosenFileReadsAsDroppedUntilItIsARegionAgain(Language language) throws Exception {
        Path file = table("table", true).path().orElseThrow();
        target.dropRegion("table", PATIENCE);
        Driver reader = start(language);

        assertThat(reader.ask("map", file, file)).isEqualTo("mapped");
        assertThat(row(reader)).startsWith("dropped");

        table("table", true);
        assertThat(row(reader)).isEqualTo("0 00");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyReaderLearnsThatItsDirectoryWasReplaced(boolean inChosenFile) throws Exception {
        Region table = table("table", inChosenFile);
        List<Driver> rowReaders = new ArrayList<>();
        List<Driver> ownerWaker = new ArrayList<>();
        for (Language language : Language.values()) {
            rowReaders.add(rowReader(language, table, table));
            ring = ring(language.name(), inChosenFile);
            ownerWaker.add(readerAt(0, language));
            ownerWaker.getLast().tell("next", LONG_MILLIS);
        }
        ring = ring("java", inChosenFile);
        push("last");
        RingReader java = ring.reader();
        stop();

        Disk.deleteTree(sandbox.directory());
        open(sandbox.directory());
        target.create("table", 64);

        for (Driver sleeper : ownerWaker) {
            assertThat(sleeper.answer()).startsWith("dropped");
        }
        for (Driver reader : rowReaders) {
            assertThat(row(reader)).startsWith("dropped");
        }
        assertThat(java.next()).isTrue();
        assertThatThrownBy(() -> java.next(PATIENCE))
                .isInstanceOf(RejectedException.class)
                .hasMessageContaining("moved or replaced");
    }

    @ParameterizedTest
    @EnumSource
    void aReaderThatStartsAfterARestoreLearnsThatItsChosenFileIsNoLongerWritten(Language language) throws Exception {
        Path file = table("table", true).path().orElseThrow();
        ring = ring("placed", true);
        Path backup = sandbox.file("backup");
        rdmo(sandbox.directory(), "export", backup.toString());
        stop();
        Disk.deleteTree(sandbox.directory());
        Driver outOfSight = start(language);
        assertThat(List.of(outOfSight.ask("map", file, file), row(outOfSight))).containsExactly("mapped", "0 00");

        copy(backup, sandbox.directory());

        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).startsWith("dropped");
        assertThat(reader.ask("map", file, file)).isEqualTo("mapped");
        assertThat(row(reader)).startsWith("dropped");
    }

    private Region ring(String name, boolean inChosenFile) {
        return inChosenFile
                ? target.createRing(name, 512, sandbox.file(name + ".region"))
                : target.createRing(name, 512);
    }

    @ParameterizedTest
    @EnumSource
    void recordsThatAnotherTargetAdoptsTakeNoneOfItsEndpointsIds(Language language) throws Exception {
        ring = ring("placed", true);
        push("old");
        Driver former = readerAt(0, language);
        assertThat(former.ask("next", 0)).isEqualTo(line(16, "old"));
        long formerId = outId;
        assertThatThrownBy(() -> sandbox.own(Rdmo.open(sandbox.file("other")))
                        .target("collector")
                        .createRing("placed", 512, ring.path().orElseThrow()))
                .hasMessageContaining("another worker writes");
        stop();

        serve(sandbox.file("other"));
        out = target.endpoint("newcomer");
        ring = ring("placed", true);
        push("new");

        assertThat(former.ask("next", 0)).startsWith("dropped");
        former.close();
        long marked = formerId + (1L << 39);
        assertThat(readerAt(0, language).ask("next", 0)).isEqualTo(line(16, marked, "old".getBytes(UTF_8)));
        assertThat(rdmo(sandbox.file("other"), "tail", "placed", "--json").lines())
                .satisfiesExactly(
                        old -> assertThat(old).contains("\"#" + marked + "\""),
                        fresh -> assertThat(fresh).contains("\"newcomer\""));
    }

    @Test
    void aRestoredDirectoryGivesNoEndpointTheIdOfOneThatPushedAfterTheBackup() throws Exception {
        ring = ring("placed", true);
        stop();
        Path backup = copy(sandbox.directory(), sandbox.file("backup"));
        sandbox.startWorker();
        out = target.endpoint("forgotten");
        push("old");
        stop();

        rdmo(backup, "resume");
        serve(backup);
        ring = ring("placed", true);
        out = target.endpoint("newcomer");
        push("new");

        RingReader reader = ring.reader();
        assertThat(reader.next()).isTrue();
        assertThat(reader.endpoint()).startsWith("#");
        assertThat(reader.next()).isTrue();
        assertThat(reader.endpoint()).isEqualTo("newcomer");
    }

    @Test
    void recordsThatTheirOwnTargetAdoptsAgainKeepTheirNames() {
        ring = ring("placed", true);
        push("old");
        target.dropRegion("placed", PATIENCE);

        RingReader reader = ring("placed", true).reader();

        assertThat(reader.next()).isTrue();
        assertThat(reader.endpoint()).isEqualTo("sensor");
    }
}
