package io.rdmo.internal.cli.history;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplayTest extends HistoryFixture {
    private String rebuilt(String options, String region, int length) throws IOException {
        Path out = Files.createTempDirectory(sandbox.file(""), "out");
        done("replay --out " + out + options);
        try (InputStream in = Files.newInputStream(out.resolve(region))) {
            return new String(in.readNBytes(length), UTF_8).replace('\0', '.');
        }
    }

    @Test
    void itStopsJustAfterARequestEvenInTheMiddleOfARunOfAGroup() throws IOException {
        try (Endpoint out = target.endpoint("a");
                Batch batch = out.batch()) {
            "wxyz".chars().forEach(c -> batch.append(tail, new byte[] {(byte) c}));
            batch.commit();
        }
        sandbox.startWorker();
        as("a", _ -> {});
        as("b", out -> out.append(tail, bytes("!")));

        assertThat(rebuilt("", "log", 6)).isEqualTo("wxyz!.");
        assertThat(rebuilt(" --until a:2", "log", 6)).isEqualTo("wx....");
        assertThat(rebuilt(" --until a:2", "words", 2)).isEqualTo("\2.");
        assertThat(rdmo(1, "replay --verify --until a:4").out())
                .contains("log: differs: offset 4, length 1; the last request to write there was append b:1");
        assertThat(rdmo(2, "replay --until a:6").err()).contains("request a:6 has not run: a has got to 5");
    }

    @Test
    void eachRangeThatDiffersIsNamedWithItsLastWriterAndMemoryIsLeftAlone() {
        sandbox.startWorker();
        put("a", 8, "aaaaaaaa");
        put("b", 10, "bb");
        poke(table, 10, "X");
        poke(table, 14, "XX");
        poke(table, 4095, "X");
        byte[] before = table.bytes().toArray(JAVA_BYTE);

        List<String> lines = rdmo(1, "replay --verify")
                .out()
                .lines()
                .filter(line -> line.contains("differs"))
                .toList();

        assertThat(lines).hasSize(4).first().isEqualTo("table: memory differs in 4 B of the 4 KiB compared");
        assertThat(lines.get(1)).contains("offset 10, length 1; the last request to write there was scatter b:1");
        assertThat(lines.get(2)).contains("offset 14, length 2; the last request to write there was scatter a:1");
        assertThat(lines.get(3)).endsWith("offset 4095, length 1; no request wrote there");
        assertThat(table.bytes().toArray(JAVA_BYTE)).isEqualTo(before);
    }

    @Test
    void itStartsFromWhatIsRetainedAndListsTheRest() throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        put("old", 0, "old");
        ageOutTheStart();
        put("new", 8, "new");

        assertThat(done("replay --verify"))
                .contains("table: not covered: offset 0, length 8\ntable: not covered: offset 11, length 4085\n")
                .contains("table: memory matches in the 3 B compared");
        assertThat(rebuilt("", "table", 12)).isEqualTo("........new.");
        assertThat(rdmo(2, "replay --until filler:1").err()).contains("is not in the retained history");
    }

    @Test
    void aRingIsRebuiltAndItsHeadIsNoDifference() throws IOException {
        sandbox.startWorker();
        try (RingReader reader = ring.reader()) {
            for (int i = 0; i < 40; i++) {
                as("a", out -> out.push(ring, bytes("x".repeat(41))));
                assertThat(reader.next()).isTrue();
                reader.release();
            }
        }
        Path out = sandbox.file("out");

        assertThat(done("replay --verify --out " + out)).contains("its head is the reader's", "ring: memory matches");
        MemorySegment copy = MemorySegment.ofArray(Files.readAllBytes(out.resolve("ring")));
        assertThat(copy.asSlice(256).mismatch(ring.bytes().asSlice(256))).isEqualTo(-1);
        assertThat(copy.asSlice(0, 32).mismatch(ring.bytes().asSlice(0, 32))).isEqualTo(-1);
    }

    @Test
    void aRegionMadeAgainIsRebuiltInTheGenerationThatItHadThen() throws IOException {
        sandbox.startWorker();
        put("a", 0, "old");
        target.dropRegion("table", PATIENCE);
        table = target.create("table", 16);
        assertThat(rebuilt("", "table", 4)).isEqualTo("....");
        put("a", 1, "new");

        assertThat(rebuilt("", "table", 4)).isEqualTo(".new");
        assertThat(rebuilt(" --until a:1", "table", 4)).isEqualTo("old.");
        assertThat(done("replay --verify")).contains("table: memory matches in the 16 B compared");
    }

    @Test
    void aHugeSparseRegionIsComparedWithoutReadingItsHoles() {
        Region huge = target.create("huge", 1L << 40);
        sandbox.startWorker();
        as("a", out -> out.scatter(new Scatter().put(huge, (5L << 32) - 1, bytes("far"))));
        poke(huge, 9L << 36, "X");

        assertThat(rdmo(1, "replay --verify").out())
                .contains("huge: memory differs in 1 B of the 1 TiB compared", "offset " + (9L << 36) + ", length 1");
    }

    @Test
    void aGroupWithEveryWordThatTheCacheHoldsIsReplayed() {
        try (Endpoint out = target.endpoint("a");
                Batch batch = out.batch()) {
            IntStream.range(0, 80_000).forEach(i -> batch.add(log, 8L * (i % 40_000), i));
            batch.commit();
        }
        sandbox.startWorker();
        as("a", _ -> {});

        assertThat(done("replay --verify")).contains("log: memory matches in the 4 MiB compared");
        assertThat(fields(done("blame log --offset 80 --json"), "sequence")).containsExactly("40011", "11");
    }

    @Test
    void noFileIsReplacedAndNoneIsLeftAfterAFailure() throws IOException {
        Path out = Files.createDirectory(sandbox.file("out"));
        Files.writeString(out.resolve("log"), "mine");

        assertThat(rdmo(2, "replay --out " + out).err()).contains("log exists");
        assertThat(rdmo(2, "replay --out " + sandbox.directory().resolve("targets/x"))
                        .err())
                .contains("rdmo's own files");
        assertThat(rdmo(2, "replay --until a").err()).contains("as in sensor-7:41");
        assertThat(rdmo(2, "replay --until a:1").err()).contains("endpoint a does not exist");
        assertThat(Disk.list(out))
                .singleElement()
                .satisfies(file -> assertThat(file).hasContent("mine"));
        assertThat(sandbox.directory().resolve("targets/x")).doesNotExist();
    }
}
