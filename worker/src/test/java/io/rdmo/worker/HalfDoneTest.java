package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A change that fails after it was stored is never reported as one that did not happen. */
class HalfDoneTest extends Fixture {
    @Test
    void aWriteThatFailsIsUnknownAndOpeningAgainSettlesIt() throws IOException {
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("first"));
            batch.commit();
        }
        EndpointStore stored = sandbox.store().target(target.name()).endpoint("sensor");
        long end = Position.offset(sandbox.own(stored.counters()).tail().end());
        Path file;
        try (Stream<Path> files = Files.walk(stored.queue())) {
            file = files.filter(path -> path.toString().endsWith(".cq4"))
                    .findFirst()
                    .orElseThrow();
        }
        long size = Files.size(file);
        byte[] payload = new byte[8 << 10];
        UnknownOutcomeException unknown;
        try (RandomAccessFile queue = new RandomAccessFile(file.toFile(), "rw")) {
            // The payload then runs into pages that the kernel cannot back, as on a disk that fails.
            queue.setLength(end + Long.BYTES);
            unknown = assertThrows(UnknownOutcomeException.class, () -> out.append(tail, payload));
            queue.setLength(size);
        }

        assertThat(unknown).hasMessageContainingAll("may have enqueued its batch", "open it again");
        assertThatThrownBy(() -> out.append(tail, payload)).hasMessageContaining("is closed");
        sandbox.startWorker();
        try (Endpoint again = target.endpoint(unknown.endpoint().orElseThrow())) {
            if (again.sequence() < unknown.sequence().orElseThrow()) {
                again.append(tail, payload);
            }
            again.flush(PATIENCE);
        }
        assertThat(text(tail)).isEqualTo("first" + "\0".repeat(payload.length));
    }
}
