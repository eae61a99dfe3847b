package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Salvage;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Files cut short under their mappings, in compiled code, where the JVM reports a fault late or not at all. */
@Tag("slow")
class CutShortTest extends Fixture {
    private static final int ENOUGH_TO_COMPILE = 100_000;

    private TargetStore store;

    @BeforeEach
    void warmUp() throws IOException {
        store = sandbox.store().target("collector");
        sandbox.expectError("is halted");
        sandbox.startWorker();
        for (int i = 0; i < ENOUGH_TO_COMPILE; i++) {
            out.append(tail, word(i));
            out.flush(PATIENCE);
        }
    }

    @Test
    void aWriteToARegionThatWasCutIsNeitherAnsweredNorLost() throws IOException {
        long before = tail.value();
        cut(log.path().orElseThrow(), 4096);

        out.append(tail, bytes("kept"));
        long flush = out.startFlush();

        eventually()
                .until(() -> store.control()
                        .haltReason()
                        .get()
                        .orElse("")
                        .contains(log.path().orElseThrow() + " has 4096 bytes"));
        assertThat(tail.value()).isEqualTo(before);
        new Salvage(store, _ -> {}).skipEverywhere();
        out.awaitFlush(flush, PATIENCE);
        assertThat(text(log, before, 5)).isEqualTo("kept.");
    }

    @Test
    void aBatchThatWasCutHaltsOnlyItsEndpoint() throws IOException {
        long before = tail.value();
        target.pause(PATIENCE);
        out.append(tail, new byte[MIB]);
        Counters counters = sandbox.own(store.endpoint("sensor").counters());
        cut(queueFile(), Position.offset(counters.tail().end()) - MIB / 2);

        target.resume();

        eventually().until(() -> counters.haltReason().get().orElse("").contains("has been cut"));
        var other = target.endpoint("other");
        other.append(tail, bytes("on"));
        other.flush(PATIENCE);
        assertThat(tail.value()).isEqualTo(before + 2);
    }

    @Test
    void aWriterWhoseFileWasCutGoesOnInANewOne() throws IOException {
        long before = tail.value();
        cut(queueFile(), 40_000);

        out.append(tail, bytes("kept"));
        out.flush(PATIENCE);
        assertThat(text(log, before, 5)).isEqualTo("kept.");
    }

    private Path queueFile() throws IOException {
        try (Stream<Path> files = Files.walk(store.endpoint("sensor").queue())) {
            return files.filter(file -> file.toString().endsWith(".cq4"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    private static void cut(Path file, long length) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(length);
        }
    }
}
