package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a grow does to the mappings of the worker and of the owner. */
class GrowTest {
    private static final int PAGE = 4096;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Target target;

    @BeforeEach
    void openTarget() {
        target = sandbox.open().target("t");
    }

    @ParameterizedTest(name = "chosen: {0}, sync: {1}")
    @CsvSource({"false, false", "true, false", "false, true", "true, true"})
    void aSegmentFromBeforeAGrowStaysLiveAtItsOldSize(boolean isChosen, boolean sync) {
        sandbox.startWorker(Worker.builder().sync(sync));
        Region table = isChosen ? target.create("table", 8, sandbox.file("table.region")) : target.create("table", 8);
        MemorySegment before = table.bytes();
        Guard guard = table.guard(0);
        Endpoint out = target.endpoint("writer");
        out.scatter(new Scatter().guard(guard));
        out.flush(PATIENCE);

        sandbox.open().target("t").grow("table", 3 * PAGE);
        out.scatter(new Scatter().put(table, 2 * PAGE, new byte[] {7}).guard(guard));
        out.flush(PATIENCE);

        byte[] row = new byte[2];
        assertThat(guard.read(table, 2 * PAGE, row, PATIENCE)).isEqualTo(4);
        assertThat(row).containsExactly(7, 0);
        assertThat(before.toArray(JAVA_LONG)).containsExactly(4);
        assertThat(table.bytes().byteSize()).isEqualTo(3 * PAGE);
        assertThat(table.path().orElseThrow()).hasSize(3 * PAGE);
    }

    @Test
    void aReaderIsUndisturbedByGrowsAndNoOldMappingStays() throws Exception {
        sandbox.startWorker();
        Region table = target.create("table", PAGE);
        Path file = table.path().orElseThrow();
        Endpoint out = target.endpoint("writer");
        int pages = 40;
        FutureTask<Void> grower = new FutureTask<>(() -> {
            for (int page = 1; page < pages; page++) {
                target.grow("table", (page + 1L) * PAGE);
                out.add(table, (long) page * PAGE, page);
            }
            out.flush(PATIENCE);
            return null;
        });
        Thread thread = Thread.ofPlatform().start(grower);

        while (!grower.isDone()) {
            long lastPage = table.size() / PAGE - 1;
            assertThat(table.counter(lastPage * PAGE)).isIn(0L, lastPage);
        }

        grower.get();
        thread.join();
        for (int page = 0; page < pages; page++) {
            assertThat(table.counter((long) page * PAGE)).isEqualTo(page);
        }
        eventually()
                .untilAsserted(() -> assertThat(mappingsOf(file))
                        .as("the worker's mapping and the client's")
                        .isEqualTo(2));
    }

    @Test
    void theOwnersPointerFromBeforeAGrowReadsAndIsSetInTheNewBytes() {
        Pointer tail = target.create("tails", 8).pointer(0, target.create("log", 8));

        target.grow("log", PAGE);
        tail.set(PAGE);

        assertThat(tail.bytes().byteSize()).isEqualTo(PAGE);
    }

    private long mappingsOf(Path file) throws IOException {
        return sandbox.mappings().stream().filter(file.toString()::equals).count();
    }

    @Test
    void aRegionKeepsItsSizeOnceItIsDroppedOrItsClientIsClosed() {
        Region table = target.create("table", 8);
        target.grow("table", 16);
        assertThat(table.size()).isEqualTo(16);
        Region ofClosed;
        try (Rdmo other = Rdmo.open(sandbox.directory())) {
            ofClosed = other.target("t").region("table");
        }

        target.dropRegion("table", PATIENCE);
        target.create("table", 64);

        assertThat(table.size()).isEqualTo(16);
        assertThat(ofClosed.size()).isEqualTo(16);
    }
}
