package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class RegionTest extends Fixture {
    @Test
    void makingAnIdenticalRegionLeavesItAsItIs() throws IOException {
        table.bytes().set(JAVA_BYTE, 0, (byte) 'a');

        Region again = sandbox.open().target("collector").create("table", 64);

        assertThat(again).isEqualTo(table).hasSameHashCodeAs(table).isNotEqualTo(log);
        assertThat(Files.readAllBytes(again.path().orElseThrow())).isEqualTo(Arrays.copyOf(bytes("a"), 64));
        assertThat(target.regions()).containsExactly(log, table, tails);
    }

    @Test
    void aDifferentRegionCannotTakeTheName() {
        String message = "target collector already has another region table, of 64 bytes in "
                + table.path().orElseThrow() + ": drop it first";
        Path file = sandbox.file("table.region");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("table", 65))
                .withMessage(message);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("table", 64, file))
                .withMessage(message);
        assertThat(file).doesNotExist();
    }

    @Test
    void clientsThatMakeTheSameRegionAtOnceGetOne() throws Exception {
        CyclicBarrier start = new CyclicBarrier(4);
        List<FutureTask<Region>> makers = new ArrayList<>();
        for (int i = 0; i < start.getParties(); i++) {
            makers.add(onAnotherThread(() -> {
                start.await();
                try (Rdmo own = Rdmo.open(sandbox.file("new"))) {
                    return own.target("new").create("shared", 8);
                }
            }));
        }

        for (FutureTask<Region> maker : makers) {
            assertThat(maker.get()).isEqualTo(makers.getFirst().get());
        }
    }

    @Test
    void anExistingFileOfTheRightSizeIsAdoptedWithItsBytes() throws IOException {
        Path file = Files.writeString(sandbox.file("old.region"), "abcd");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("old", 5, file))
                .withMessage(file + " has 4 bytes, not 5: give its size to adopt it, or choose another file");
        assertThat(text(target.create("old", 4, file), 0, 4)).isEqualTo("abcd");
    }

    @Test
    void aFileBacksOneRegionUnderAnyOfItsNames() throws IOException {
        Path file = sandbox.file("one.region");
        target.create("first", 8, file);
        Target other = rdmo.target("other");

        for (Path alias : List.of(
                file,
                Files.createSymbolicLink(sandbox.file("soft"), file),
                Files.createLink(sandbox.file("hard"), file))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> other.create("second", 8, alias))
                    .withMessageEndingWith(" already backs region first of target collector");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> other.create("second", 64, table.path().orElseThrow()))
                .withMessage(table.path().orElseThrow() + " already backs region table of target collector");
        target.dropRegion("first", PATIENCE);
        assertThat(other.create("second", 8, file).path().orElseThrow()).isEqualTo(file);
    }

    @Test
    void aRegionCannotBePlacedWhereNoFileOfItsOwnCanBe() throws IOException {
        Map.of(
                        sandbox.directory().resolve("bells"), " is among rdmo's own files: choose another place",
                        Files.createDirectory(sandbox.file("folder")), " is not a regular file",
                        sandbox.file("lost/file"), ": there is no directory " + sandbox.file("lost"))
                .forEach((file, why) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> target.create("placed", 8192, file))
                        .withMessageEndingWith(file + why));
        assertThat(target.regions()).hasSize(3);
    }
}
