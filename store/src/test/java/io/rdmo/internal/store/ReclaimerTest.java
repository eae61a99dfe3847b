package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.store.Reclaimer.STRIDES_IN_RING;
import static io.rdmo.internal.store.Reclaimer.STRIDE_RELEASES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The clock stands still unless a test says otherwise, so that a reader streams however slow the machine is. */
class ReclaimerTest {
    private static final long CAPACITY = 1 << 20;
    private static final int RECORD_BYTES = 16;

    private final MemorySegment header = Arena.ofAuto().allocate(RingLayout.DATA, Long.BYTES);
    private final Queue<Runnable> timers = new ArrayDeque<>();
    private BiConsumer<Duration, Runnable> timer = (_, task) -> timers.add(task);
    private long nanosInStride;
    private long now;
    private ReaderTable table;
    private Reclaimer reclaimer;
    private long position;

    /** Releases a stride of records and one more. */
    private void stream(MemorySegment bytes) {
        header.set(I64, RingLayout.TAIL, CAPACITY);
        table = new ReaderTable(header, bytes);
        table.add("audit", false);
        table.placeNewReaders();
        reclaimer = new Reclaimer(table, 0, CAPACITY, () -> now += nanosInStride, timer);
        release(STRIDE_RELEASES + 1);
    }

    private void stream() {
        stream(Arena.ofAuto().allocate(ReaderTable.BYTES, Long.BYTES));
    }

    private void release(int records) {
        for (int i = 0; i < records; i++) {
            position += RECORD_BYTES;
            reclaimer.release(position);
        }
    }

    private void runTimers() {
        while (!timers.isEmpty()) {
            timers.remove().run();
        }
    }

    private long unreclaimed() {
        return position - RingLayout.head(header.get(I64, RingLayout.HEAD));
    }

    @Test
    void aStreamStoresEachReleaseAndReclaimsAtTheEndOfEachStride() {
        stream();
        assertThat(table.positionAbove(0, 0)).isEqualTo(position);
        assertThat(unreclaimed()).isEqualTo(RECORD_BYTES);

        release(STRIDE_RELEASES - 1);
        assertThat(unreclaimed()).isZero();

        position += CAPACITY / STRIDES_IN_RING;
        release(1);
        assertThat(unreclaimed()).isZero();
    }

    @Test
    void theTimerReclaimsTheRestOfAStrideAndLaterReleasesReclaimAtOnce() {
        stream();

        runTimers();
        assertThat(unreclaimed()).isZero();

        release(1);
        assertThat(unreclaimed()).isZero();
    }

    @Test
    void aSlowReaderReclaimsAtEachRelease() {
        nanosInStride = Duration.ofMillis(1).toNanos();
        stream();

        assertThat(unreclaimed()).isZero();
        assertThat(timers).isEmpty();
    }

    @Test
    void soDoesAReaderWhoseProcessCanStartNoTimer() {
        timer = (_, _) -> {
            throw new OutOfMemoryError("unable to create native thread");
        };
        stream();

        assertThat(unreclaimed()).isZero();
    }

    @Test
    void aCloseReclaimsInPlaceOfTheTimer() {
        stream();

        reclaimer.close();
        assertThat(unreclaimed()).isZero();

        table.setPosition(0, position + RECORD_BYTES);
        runTimers();
        assertThat(unreclaimed()).isZero();
    }

    @Test
    void aCloseWithNothingToReclaimLeavesTheRingAlone() {
        stream();
        runTimers();
        table.setPosition(0, position + RECORD_BYTES);

        reclaimer.close();

        assertThat(unreclaimed()).isZero();
    }

    @Test
    void aCloseOutlivesMemoryThatItsOwnerHasFreed() {
        try (Arena arena = Arena.ofConfined()) {
            stream(arena.allocate(ReaderTable.BYTES, Long.BYTES));
        }

        reclaimer.close();

        assertThat(unreclaimed()).isEqualTo(RECORD_BYTES);
    }

    @Test
    void theTimerOutlivesAFileThatIsCutShort(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("table"), new byte[ReaderTable.BYTES]);
        try (Arena arena = Arena.ofConfined()) {
            stream(Disk.map(file, ReaderTable.BYTES, MapMode.READ_WRITE, arena));
            Files.write(file, new byte[0]);

            runTimers();

            assertThat(unreclaimed()).isNotNegative();
        }
    }
}
