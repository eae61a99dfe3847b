package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Follows the {@link Steps} in the host's files while they are written, from a thread of its own. */
final class Auditor implements AutoCloseable {
    private final Steps steps;
    private final RingReader ring;
    private final Future<?> reading;
    private final byte[] row = new byte[Steps.ROW_BYTES];
    private final AtomicLong logged = new AtomicLong();
    private volatile boolean closed;

    private long offset;
    private boolean largeIsNext;
    private long pushed;
    private long rowStep;

    Auditor(Target target) {
        steps = new Steps(target);
        ring = steps.ring.reader();
        reading = Party.begin(() -> {
            while (!closed) {
                look();
                LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(200));
            }
        });
    }

    /** The last step whose record is in the log. Throws whatever has been found wrong. */
    long logged() throws Exception {
        if (reading.isDone()) {
            reading.get();
        }
        return logged.get();
    }

    private void look() {
        lookAtLog();
        while (ring.next()) {
            assertThat(ring.payload().toArray(JAVA_BYTE))
                    .as("push %d", ++pushed)
                    .isEqualTo(Steps.record(pushed));
            ring.release();
        }
        lookAtRow();
    }

    private void lookAtLog() {
        MemorySegment log = steps.tail.bytes();
        long end = log.byteSize();
        // The newest byte first, before it has had time to arrive late.
        byte newest = end == 0 ? 1 : log.get(JAVA_BYTE, end - 1);
        assertThat(newest).as("the byte below the pointer, at %d", end).isNotZero();
        assertThat(end).as("the pointer").isGreaterThanOrEqualTo(offset);
        while (offset < end) {
            long step = largeIsNext ? logged.get() : logged.incrementAndGet();
            byte[] expected = largeIsNext ? Steps.large(step) : Steps.record(step);
            assertThat(log.asSlice(offset, expected.length).mismatch(MemorySegment.ofArray(expected)))
                    .as("the first wrong byte of step %d, at %d", step, offset)
                    .isEqualTo(-1);
            offset += expected.length;
            largeIsNext = !largeIsNext && Steps.large(step).length > 0;
        }
    }

    private void lookAtRow() {
        try {
            if (steps.guard.read(steps.table, 0, row, Duration.ofMillis(1)) == 0) {
                return;
            }
        } catch (UnavailableException beingWritten) {
            return;
        }
        long step = Steps.numberOf(row);
        assertThat(step).as("the row's step").isGreaterThanOrEqualTo(rowStep);
        assertThat(row).as("the row").isEqualTo(Steps.row(step));
        rowStep = step;
    }

    /** Requires exactly that many steps, once nothing more is written. Returns the length of the log. */
    long requireAll(long sent) throws Exception {
        closed = true;
        reading.get();
        look();
        assertThat(List.of(logged.get(), pushed, rowStep))
                .as("appended, pushed, and in the row")
                .containsOnly(sent);
        assertThat(largeIsNext).as("the last large payload is missing").isFalse();
        assertThat(steps.words.counter(Steps.SUM_OFFSET)).as("the sum").isEqualTo(sent * (sent + 1) / 2);
        return offset;
    }

    @Override
    public void close() {
        closed = true;
        eventually().until(reading::isDone);
        ring.close();
    }
}
