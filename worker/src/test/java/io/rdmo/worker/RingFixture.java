package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.internal.store.RingFile;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;

/** Adds the smallest ring there can be, and a worker. */
abstract class RingFixture extends Fixture {
    static final int CAPACITY = 256;

    /** What a record of {@link #pushNumbers} takes. */
    static final int NUMBER_BYTES = 16;

    Region ring;

    @BeforeEach
    final void makeRing() {
        ring = target.createRing("events", 512);
        sandbox.startWorker();
    }

    RingFile file() throws IOException {
        return sandbox.own(new RingFile(
                sandbox.store().target("collector").catalogue().find("events").orElseThrow()));
    }

    void pushNumbers(int first, int last) {
        for (int number = first; number <= last; number++) {
            out.push(ring, bytes("" + number));
        }
    }

    static String next(RingReader reader) {
        assertThat(reader.next(PATIENCE)).as("a record came").isTrue();
        return new String(reader.payload().toArray(JAVA_BYTE), ISO_8859_1);
    }

    static void consumeNumbers(RingReader reader, int first, int last) {
        for (int number = first; number <= last; number++) {
            assertThat(next(reader)).isEqualTo("" + number);
            reader.release();
        }
    }
}
