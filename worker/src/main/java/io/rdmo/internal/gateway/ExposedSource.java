package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ReaderCall;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;

/** A region that another host exposes. It is read between the engine's jobs, so no read sees a half-written word. */
final class ExposedSource implements RegionSource {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(32);
    private static final long NOT_DONE = -1;

    private final MemoryLink memoryLink;
    private final Duration patience;
    /** The link's count of operations just after the last read. */
    private long operations;

    ExposedSource(MemoryLink memoryLink, Duration patience) {
        this.memoryLink = memoryLink;
        this.patience = patience;
    }

    @Override
    public void read(long offset, MemorySegment into) throws IOException {
        into.copyFrom(copy(offset, into.byteSize()));
    }

    /** Returns a range in new memory, since the job that fills the memory may outlive a call that fails. */
    MemorySegment copy(long offset, long length) throws IOException {
        MemorySegment copy = MemorySegment.ofArray(new byte[Math.toIntExact(length)]);
        run(() -> memoryLink.read(offset, copy));
        return copy;
    }

    /** Returns the host's {@link Answer}. If this throws, the host may have carried the call out, or may yet. */
    Message call(ReaderCall call) throws IOException {
        Message[] answer = new Message[1];
        run(() -> answer[0] = memoryLink.call(call));
        return answer[0];
    }

    private void run(MemoryLink.Job job) throws IOException {
        AtomicLong done = new AtomicLong(NOT_DONE);
        Thread reader = Thread.currentThread();
        memoryLink.submit(() -> {
            job.run();
            done.set(memoryLink.operations());
            LockSupport.unpark(reader);
        });
        Deadline deadline = Deadline.after(patience);
        while (done.get() == NOT_DONE) {
            IOException loss = memoryLink.loss();
            if (loss != null) {
                throw loss;
            } else if (deadline.hasPassed() || Thread.currentThread().isInterrupted()) {
                throw new IOException("the host that exposes it does not answer");
            }
            LockSupport.parkNanos(Link.TICK_NANOS);
        }
        operations = done.get();
    }

    /** Whether the link has carried anything since the last read, or is lost. */
    boolean mayHaveChanged() {
        return memoryLink.operations() != operations || memoryLink.loss() != null;
    }

    @Override
    public long load(long offset) throws IOException {
        return copy(offset, Long.BYTES).get(I64, 0);
    }

    /** No signal comes from another host, so the word is loaded again whenever the link has carried something. */
    @Override
    public long await(long offset, LongPredicate test, Deadline deadline) throws IOException {
        long value = load(offset);
        for (long pause = FIRST_PAUSE_NANOS;
                !test.test(value)
                        && !deadline.hasPassed()
                        && !Thread.currentThread().isInterrupted();
                pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            LockSupport.parkNanos(Math.min(pause, deadline.leftNanos()));
            if (mayHaveChanged() || deadline.hasPassed()) {
                value = load(offset);
            }
        }
        return value;
    }

    @Override
    public void close() {}
}
