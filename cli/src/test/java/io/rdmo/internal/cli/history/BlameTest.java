package io.rdmo.internal.cli.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlameTest extends HistoryFixture {
    private List<String> blame(String place) {
        return fields(done("blame --json " + place), "endpoint", "sequence", "offset", "length", "memory", "last");
    }

    @Test
    void theWritersComeNewestFirstEvenFromTheMiddleOfARun() {
        sandbox.startWorker();
        as("a", out -> {
            try (Batch batch = out.batch()) {
                IntStream.range(0, 1000).forEach(_ -> batch.append(tail, bytes("four")));
                batch.commit();
            }
        });
        as("b", out -> out.scatter(new Scatter().put(log, 2000, bytes("XXXXX"))));

        assertThat(blame("log --offset 1999 --length 7"))
                .containsExactly(
                        "b 1 2000 5 matches true",
                        "a 502 2004 2 matches true",
                        "a 501 2000 4 matches false",
                        "a 500 1999 1 matches true");
        assertThat(blame("log --offset 4000")).containsExactly("null null 4000 1 matches false");
        Commands.Result pointer = rdmo(0, "blame words --offset 0 --length 8 --limit 2 --json");
        assertThat(fields(pointer.out(), "sequence", "last")).containsExactly("1000 true", "999 false");
        assertThat(pointer.err()).contains("history has older writes too");
    }

    @Test
    void aWriteThatIsPartlyOverwrittenIsNotCalledTheLast() {
        sandbox.startWorker();
        put("first", 0, "12345678");
        put("second", 2, "abc");

        assertThat(done("blame table --offset 0 --length 8").lines().skip(1))
                .satisfiesExactly(
                        line -> assertThat(line).contains("second:1").endsWith("; the last to write there"),
                        line -> assertThat(line)
                                .contains("first:1")
                                .endsWith("; partly overwritten, leaving 5 of its 8 bytes"));
        assertThat(fields(done("blame table --offset 0 --length 8 --json"), "endpoint", "written", "standing"))
                .containsExactly("second 3 3", "first 8 5");
    }

    @Test
    void aScatterDoesNotClaimTheBytesBetweenItsEntries() {
        sandbox.startWorker();
        put("middle", 4, "kept");
        as("edges", out -> out.scatter(new Scatter().put(table, 0, bytes("ab")).put(table, 10, bytes("cd"))));

        assertThat(done("blame table --offset 0 --length 12"))
                .contains("offset 0, length 12 (4 of those bytes): scatter edges:1")
                .contains("offset 4, length 4: scatter middle:1");
    }

    @Test
    void aWriteThroughAnotherMappingIsNotLaidOnTheLastProducer() {
        sandbox.startWorker();
        put("honest", 64, "price");
        poke(table, 64, "WRONG");
        poke(table, 200, "x");

        assertThat(blame("table --offset 64")).containsExactly("honest 1 64 1 differs false");
        assertThat(blame("table --offset 200")).containsExactly("null null 200 1 differs false");
        assertThat(done("blame table --offset 60 --length 6"))
                .contains("memory differs at offset 64, length 2: something other than a request wrote there last")
                .contains("since overwritten, last from outside")
                .doesNotContain("the last to write");
    }

    @Test
    void aCounterThatWasChangedBetweenTwoAddsShowsThat() {
        sandbox.startWorker();
        as("a", out -> out.add(words, 8, 1));
        words.bytes().set(I64, 8, 999);
        as("b", out -> out.add(words, 8, 1));

        assertThat(blame("words --offset 8 --length 8"))
                .containsExactly("b 1 8 8 matches true", "null null 8 8 matches false", "a 1 8 8 matches false");
        assertThat(done("replay")).contains("words: words that the worker found rewritten from outside: 1");
    }

    @Test
    void whatHasAgedOutIsUnknownButARegionMadeSinceIsKnownWhole() {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        put("old", 0, "old");
        ageOutTheStart();
        Region young = target.create("young", 64);
        put("new", 2, "new");
        sandbox.stopWorker();
        poke(young, 9, "x");

        assertThat(blame("table --offset 0 --length 4"))
                .containsExactly("new 1 2 2 matches true", "null null 0 2 unknown false");
        assertThat(done("blame table --offset 0")).contains("memory is unknown", "older history has expired");
        assertThat(blame("young --offset 8 --length 2"))
                .containsExactly("null null 8 1 matches false", "null null 9 1 differs false");
    }

    @Test
    void whatAnAdoptedFileHeldAndARingsHeadAreUnknown() throws IOException {
        Path file = Files.writeString(sandbox.file("adopted.region"), "contents");
        done("region create adopted --size 8 --file " + file);
        sandbox.startWorker();
        as("a", out -> out.push(ring, bytes("x")));
        try (RingReader reader = ring.reader()) {
            assertThat(reader.next()).isTrue();
            reader.release();
        }
        as("a", out -> out.push(ring, bytes("y")));

        assertThat(blame("adopted --offset 0")).containsExactly("null null 0 1 unknown false");
        assertThat(done("blame ring --offset 128 --length 8")).contains("memory is unknown", "its reader's");
        assertThat(blame("ring --offset 280")).containsExactly("a 3 280 1 matches true");
    }

    @Test
    void aRegionMadeAgainOwesNothingToItsEarlierGeneration() {
        sandbox.startWorker();
        put("a", 0, "old");
        target.dropRegion("table", PATIENCE);
        target.create("table", 16);

        assertThat(blame("table --offset 0")).containsExactly("null null 0 1 matches false");
    }

    @Test
    void aRingsTailThatHasAgedOutIsNotCalledTheReaders() {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        as("a", out -> out.push(ring, bytes("x")));
        ageOutTheStart();

        for (String place : List.of("--offset " + RingLayout.TAIL, "--offset 0 --length 1024")) {
            assertThat(done("blame ring " + place))
                    .contains("no retained request wrote there; older history has expired")
                    .doesNotContain("reader's");
        }
    }

    @Test
    void theLimitKeepsTheNewestWritesWhenAGroupFindsManyWordsChanged() {
        sandbox.startWorker();
        for (int round = 0; round < 3; round++) {
            words.bytes().fill((byte) 0);
            as("a", out -> {
                try (Batch batch = out.batch()) {
                    IntStream.range(0, 8).forEach(i -> batch.add(words, 8L * i, 1));
                    batch.commit();
                }
            });
        }

        List<String> all = blame("words --offset 0 --length 64");
        assertThat(all).hasSize(3 * 8 + 2 * 8);
        for (int limit : new int[] {1, 8, 9, 16, 17, 39}) {
            assertThat(blame("words --offset 0 --length 64 --limit " + limit)).isEqualTo(all.subList(0, limit));
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            blame z --offset 0                    | region z does not exist
            blame table                           | --offset
            blame table --offset 4096             | ends outside table (4,096 bytes)
            blame table --offset 0x7fffffffffffffff --length 2 | ends outside table
            blame table --offset 0 --length 0     | from 1 to 1MiB
            blame log --offset 0 --length 2m      | from 1 to 1MiB
            blame table --offset 0 --limit 10001  | from 1 to 10000
            """)
    void aMistakeIsNamed(String line, String message) {
        assertThat(rdmo(2, line).err()).contains(message);
    }
}
