package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Region;
import io.rdmo.Scatter;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GuardedRowsTest extends Fixture {
    private static final int ROW_BYTES = 16_384;
    private static final int PIECE_BYTES = 1024;

    private Region guards;
    private Region table;

    @BeforeEach
    void makeTable() {
        guards = target.create("guards", 20);
        table = target.create("table", ROW_BYTES);
    }

    private Driver reader(Language language) throws Exception {
        Driver reader = start(language);
        assertThat(reader.ask("map", guards.path().orElseThrow(), table.path().orElseThrow()))
                .isEqualTo("mapped");
        return reader;
    }

    @ParameterizedTest
    @EnumSource
    void aRowComesWithItsVersion(Language language) throws Exception {
        Driver reader = reader(language);
        assertThat(reader.ask("row", 8, 5, 3, 0)).isEqualTo("0 000000");

        out.scatter(new Scatter().put(table, 5, new byte[] {1, 2, 3}).guard(guards.guard(8)));
        out.flush(PATIENCE);

        assertThat(reader.ask("row", 8, 5, 3, 0)).isEqualTo("2 010203");
    }

    @ParameterizedTest
    @EnumSource
    void aGuardLeftOddTimesOutUntilAScatterEndsIt(Language language) throws Exception {
        Driver reader = reader(language);
        poke(guards, 8, 7);
        assertThat(reader.ask("row", 8, 0, 1, 0)).startsWith("timeout");
        assertThat(reader.ask("row", 8, 0, 1, 20)).startsWith("timeout");

        reader.tell("row", 8, 0, 1, LONG_MILLIS);
        out.scatter(new Scatter().put(table, 0, new byte[] {9}).guard(guards.guard(8)));

        assertThat(reader.answer()).isEqualTo("8 09");
    }

    @ParameterizedTest
    @EnumSource
    void aGuardOrARowOutsideItsRegionIsRefused(Language language) throws Exception {
        Driver reader = reader(language);

        assertThat(reader.ask("row", 8, ROW_BYTES - 1, 1, 0)).isEqualTo("0 00");
        assertThat(reader.ask("row", 8, ROW_BYTES - 1, 2, 0)).startsWith("outside");
        assertThat(reader.ask("row", 8, -1, 2, 0)).startsWith("outside");
        assertThat(reader.ask("row", 8, 1, -1, 0)).startsWith("outside");
        assertThat(reader.ask("row", 16, 0, 1, 0)).startsWith("outside");
        assertThat(reader.ask("row", -8, 0, 1, 0)).startsWith("outside");
        assertThat(reader.ask("row", 4, 0, 1, 0)).startsWith("invalid");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void aRowUnderTwoBusyWritersIsNeverTorn(Language language) throws Exception {
        Driver reader = reader(language);
        AtomicBoolean done = new AtomicBoolean();
        try (ExecutorService threads = Executors.newFixedThreadPool(2)) {
            List<Future<?>> writers =
                    List.of(threads.submit(() -> write(0, done)), threads.submit(() -> write(1, done)));
            try {
                assertThat(reader.ask("watch", 8, 0, ROW_BYTES, LONG_MILLIS, 50, 50_000))
                        .isEqualTo("0 torn");
            } finally {
                done.set(true);
            }
            for (Future<?> writer : writers) {
                writer.get();
            }
        }
    }

    /** Fills the row with one byte after another. It goes backwards, so as to cross a reader's copy. */
    private void write(int writer, AtomicBoolean done) {
        Guard guard = guards.guard(8);
        byte[] piece = new byte[PIECE_BYTES];
        try (Endpoint endpoint = target.endpoint("writer-" + writer)) {
            for (int fill = writer; !done.get(); fill += 2) {
                Arrays.fill(piece, (byte) fill);
                Scatter row = new Scatter().guard(guard);
                for (int offset = ROW_BYTES - PIECE_BYTES; offset >= 0; offset -= PIECE_BYTES) {
                    row.put(table, offset, piece);
                }
                endpoint.scatter(row);
                endpoint.flush(PATIENCE);
            }
        }
    }
}
