package io.rdmo.internal.cli.storage;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.NamedReader;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RingDamageTest extends StorageFixture {
    private Region ring;
    private Endpoint out;

    @BeforeEach
    void pushOne() throws IOException {
        ring = target.createRing("events", 8192);
        out = target.endpoint("sensor");
        out.push(ring, record(1));
        apply(1);
    }

    private void assertHolds(int... numbers) {
        try (RingReader reader = ring.reader()) {
            for (int number : numbers) {
                assertThat(reader.next()).isTrue();
                assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(record(number));
            }
            assertThat(reader.next()).isFalse();
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"0, false", "16, false", "0, true"})
    void aDamagedHeaderHaltsItsTargetUntilTheRingIsStartedAfresh(int offset, boolean underAWorker) throws IOException {
        if (underAWorker) {
            sandbox.startWorker();
            out.flush(PATIENCE);
        }
        Stored.putLong(ring.path().orElseThrow(), offset, 0x0bad);
        if (!underAWorker) {
            sandbox.startWorker();
        }
        sandbox.expectError("target default is halted: " + ring.path().orElseThrow());
        awaitStatus("halted: " + ring.path().orElseThrow() + " is damaged", "--skip-damage");
        out.push(ring, record(2));
        assertThatThrownBy(ring::reader)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("is damaged");
        assertServed(sandbox.open().target("neighbour"));

        assertThat(skipDamage()).contains(ring.path().orElseThrow().toString());

        out.flush(PATIENCE);
        assertHolds(2);
    }

    @Test
    void aRingThatIsStartedAfreshKeepsItsNamedReadersAndRefusesTheirOldPositions() throws IOException {
        ring.createReader("a");
        ring.createReader("b");
        try (RingReader reader = ring.reader("a")) {
            assertThat(reader.next()).isTrue();
            reader.release();
        }
        Stored.putLong(ring.path().orElseThrow(), 0, 0x0bad);

        skipDamage();

        assertThat(ring.readers())
                .containsExactly(new NamedReader("a", 0, 0, false), new NamedReader("b", 0, 0, false));
        assertThatThrownBy(ring::reader).hasMessageContaining("has named readers");
        out.push(ring, record(2));
        apply(2);
        try (RingReader reader = ring.reader("a")) {
            assertThatThrownBy(() -> reader.release(1032)).hasMessageContaining("was made again");
            assertThat(reader.next()).isTrue();
            assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(record(2));
        }
    }

    @Test
    void aRingThatIsStartedAfreshLosesTheRemainsOfADamagedTable() throws IOException {
        Path file = ring.path().orElseThrow();
        ring.createReader("a");
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 8));
        Stored.putLong(file, 0, 0x0bad);

        skipDamage();

        // The C and Python readers take the size of a ring with no named readers from its file.
        assertThat(file).hasSize(ring.size());
        assertHolds();
    }

    @ParameterizedTest
    @ValueSource(longs = {-8, 4, 4096})
    void anImpossibleHeadStallsThePushersAndLosesNothing(long head) throws IOException {
        Stored.putLong(ring.path().orElseThrow(), RingLayout.HEAD, head);
        out.push(ring, record(2));
        sandbox.startWorker();

        String reason = "ring events is damaged: its head is " + head + " and its tail 1032";
        awaitStatus(reason);
        assertThatThrownBy(ring::reader)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining(reason);
        assertServed(target);

        ring.bytes().set(I64, RingLayout.HEAD, 0);
        out.flush(PATIENCE);
        assertHolds(1, 2);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -1, 1 << 24 | 2000, 1 << 24 | 0xff_ffff})
    void aReaderReportsAFrameThatCannotBeOne(long frame) throws IOException {
        Stored.putLong(ring.path().orElseThrow(), RingLayout.DATA, frame);

        assertThatThrownBy(ring.reader()::next)
                .isInstanceOf(UnavailableException.class)
                .hasMessage("ring events is damaged: there is no record at position 0; drop it, and make it again");
    }
}
