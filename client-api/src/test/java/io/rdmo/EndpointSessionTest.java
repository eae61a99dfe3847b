package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EndpointSessionTest {
    @Test
    void closingFreesTheMemoryOfTheLargestBatch(@TempDir Path directory) {
        MemorySegment buffer;
        try (Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("collector");
            Region log = target.create("log", 2 << 20);
            Endpoint out = target.endpoint("sensor");
            Batch batch = out.batch();
            // The first batch gets a small place in the queue, which this outgrows.
            batch.append(log.pointer(0, log), new byte[1]);
            batch.append(log.pointer(0, log), new byte[1 << 20]);
            assertThat(out.session.batch.isInPlace()).isFalse();
            buffer = out.session.batch.bytes();
            assertThat(buffer.scope().isAlive()).isTrue();
        }

        assertThat(buffer.scope().isAlive()).isFalse();
    }
}
