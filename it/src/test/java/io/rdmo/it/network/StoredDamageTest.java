package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The worker checks a remote batch once and sends it on from the queue, and still finds damage to the queue. */
@Tag("slow")
class StoredDamageTest extends Fixture {
    @Test
    void aRemoteBatchThatIsDamagedWhileItWaitsHaltsItsEndpoint() throws IOException {
        sandbox.expectError("is halted");
        startWorker(LONG_LEASE);
        Target target = connect().target(Party.MAIN_TARGET);
        Pointer tail = target.create("words", 8).pointer(0, target.create("log", 1 << 20));
        Endpoint out = target.endpoint("e");
        target.pause(PATIENCE);
        out.append(tail, new byte[100_000]);
        awaitReason(out, "paused");
        Counters counters = sandbox.own(store().endpoint("e").counters());
        try (RandomAccessFile file = queueFile()) {
            file.seek(Position.offset(counters.tail().end()) - 50_000L);
            file.write(1);
        }

        target.resume();

        eventually().until(() -> counters.haltReason().get().orElse("").contains(BatchLayout.FAILS_CHECKSUM));
        assertThat(tail.value()).isZero();
    }

    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    void aQueueThatIsCutUnderAWriteToExposedMemoryPublishesNothing(boolean overFabric) throws Exception {
        sandbox.expectError("is halted");
        if (overFabric) {
            useLibfabric();
        }
        startWorker(LONG_LEASE);
        Target target = sandbox.open().target(Party.MAIN_TARGET);
        regionFile("m", 8 << 20);
        Jvm host = Jvm.brief(sandbox, HostMain.class, address, Long.toString(PATIENCE.toMillis()), "m");
        host.await("ready");
        Pointer tail = target.create("words", 8).pointer(0, target.region("m"));
        Endpoint out = target.endpoint("e");
        out.append(tail, new byte[8]);
        out.flush(PATIENCE);
        TargetStore store = store();
        long entry = store.control().newestEntry();
        stop(host);
        out.append(tail, noise((8 << 20) - 8));
        eventually().until(() -> store.control().newestEntry() != entry);
        try (RandomAccessFile file = queueFile()) {
            file.setLength(1 << 20);
        }

        host.signal("CONT");

        eventually().until(() -> store.obstacle().orElse("").contains("has been cut"));
        assertThat(tail.value()).isEqualTo(8);
        Target other = sandbox.open().target("other");
        Region words = other.create("words", 8);
        Endpoint healthy = other.endpoint("e");
        healthy.add(words, 0, 1);
        healthy.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(1);
    }

    private TargetStore store() throws IOException {
        return sandbox.store().target(Party.MAIN_TARGET);
    }

    private RandomAccessFile queueFile() throws IOException {
        try (Stream<Path> files = Files.walk(store().endpoint("e").queue())) {
            Path first = files.filter(file -> file.toString().endsWith(".cq4"))
                    .sorted()
                    .findFirst()
                    .orElseThrow();
            return new RandomAccessFile(first.toFile(), "rw");
        }
    }
}
