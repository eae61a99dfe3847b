package io.rdmo.internal.remote;

import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReadRequest.Named;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;

/**
 * Reads ranges, rows and words through a worker, each on a connection of its own, and keeps one spare connection. A
 * read changes nothing, so it goes on over a new connection if its own is lost. Thread-safe.
 */
public final class RemoteReads implements AutoCloseable {
    /** Extra time for reaching the worker. Without it, a short timeout could never be met. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final int MAX_ANSWER_BYTES = 64 << 10;
    private static final ByteBuffer NO_BUFFER = ByteBuffer.allocate(0);

    /** Takes a range part by part. */
    @FunctionalInterface
    public interface Sink {
        /** Returns false to end the read. The bytes are valid only during the call. */
        boolean accept(long offsetInRange, MemorySegment bytes) throws IOException;
    }

    private final ControlClient client;
    private final SpareConnection spare;
    private final AtomicReference<ByteBuffer> spareBuffer = new AtomicReference<>(NO_BUFFER);

    RemoteReads(ControlClient client) {
        this.client = client;
        spare = new SpareConnection(client.settings.credentials(), Duration.ofNanos(ReadRequest.IDLE_NANOS));
    }

    /**
     * Gives the sink each byte once, in order, and returns their number. Gives up once the worker has been out of reach
     * for the timeout.
     */
    long range(RemoteTarget target, StoredRegion region, long offset, long length, Sink sink) throws IOException {
        long[] done = {0};
        Deadline reaching = Deadline.after(client.settings.patience());
        for (Backoff backoff = new Backoff(); ; ) {
            long start = done[0];
            ReadRequest rest = new ReadRequest.Range(new Named(region), offset + start, length - start);
            try {
                exchange(target.request(rest), length - start, reaching, 0, (at, bytes) -> {
                    done[0] = start + at + bytes.byteSize();
                    try {
                        return sink.accept(start + at, bytes);
                    } catch (IOException notTheConnections) {
                        throw new UncheckedIOException(notTheConnections);
                    }
                });
                return done[0];
            } catch (UncheckedIOException e) {
                throw e.getCause();
            } catch (IOException e) {
                if (done[0] > start) {
                    reaching = Deadline.after(client.settings.patience());
                    backoff.reset();
                }
                pauseOrThrow(e, backoff, reaching);
            }
        }
    }

    static Sink into(MemorySegment destination) {
        return (at, bytes) -> {
            MemorySegment.copy(bytes, 0, destination, at, bytes.byteSize());
            return true;
        };
    }

    /** Asks until the value is other than {@code notYet}, which it returns at the timeout or an interrupt. */
    long await(LongFunction<Message> request, MemorySegment bytes, long notYet, long timeoutNanos) throws IOException {
        Deadline end = new Deadline(System.nanoTime(), Math.min(timeoutNanos, Long.MAX_VALUE - GRACE_NANOS));
        Deadline reaching = new Deadline(end.startNanos(), end.nanos() + GRACE_NANOS);
        for (Backoff backoff = new Backoff(); !Thread.currentThread().isInterrupted(); ) {
            long nanos = Math.clamp(end.leftNanos(), 0, ReadRequest.LONGEST_WAIT_NANOS);
            try {
                long value = exchange(request.apply(nanos), bytes.byteSize(), reaching, nanos, into(bytes));
                if (value != notYet || end.hasPassed()) {
                    return value;
                }
                backoff.reset();
            } catch (IOException e) {
                if (!Thread.currentThread().isInterrupted()) {
                    pauseOrThrow(e, backoff, reaching);
                }
            }
        }
        return notYet;
    }

    private void pauseOrThrow(IOException failure, Backoff backoff, Deadline reaching) throws IOException {
        long pause = backoff.nextNanos();
        if (failure instanceof Denied) {
            throw failure;
        } else if (pause >= reaching.leftNanos()
                || failure instanceof ProtocolException
                || client.isClosed()
                || Thread.currentThread().isInterrupted()) {
            boolean isWorkersWord = failure.getCause() instanceof TimeoutException;
            throw isWorkersWord ? failure : new IOException(client.unreachable(failure), failure);
        }
        LockSupport.parkNanos(pause);
    }

    private long exchange(Message request, long length, Deadline reaching, long waitNanos, Sink sink)
            throws IOException {
        Duration patience = client.settings.patience();
        Wire kept = spare.take();
        Wire wire = kept != null ? kept : dial(reaching.within(patience));
        ByteBuffer buffer = spareBuffer.getAndSet(NO_BUFFER);
        boolean isReusable = false;
        try {
            wire.send(request, Deadline.after(patience));
            Message answer = receive(wire, reaching.within(patience.plusNanos(waitNanos)));
            for (; answer.flag(); answer = receive(wire, Deadline.after(patience.plusNanos(waitNanos)))) {
                long at = answer.number();
                int part = answer.number(1, ReadRequest.PART_BYTES);
                if (at < 0 || at > length - part) {
                    throw new ProtocolException("the peer sent bytes outside the range");
                } else if (part > buffer.capacity()) {
                    buffer =
                            part < ReadRequest.PART_BYTES ? ByteBuffer.allocate(part) : ByteBuffer.allocateDirect(part);
                }
                wire.read(buffer.clear().limit(part), Deadline.after(patience));
                if (!sink.accept(at, MemorySegment.ofBuffer(buffer.flip()))) {
                    return 0;
                }
            }
            long value = answer.number();
            isReusable = true;
            return value;
        } finally {
            spareBuffer.set(buffer);
            if (isReusable) {
                spare.keep(wire);
            } else {
                wire.close();
            }
        }
    }

    private Wire dial(Deadline deadline) throws IOException {
        try {
            return Purpose.READS.dial(client.worker, client.settings, deadline);
        } catch (Denied e) {
            throw new Denied(client.unreachable(e));
        }
    }

    static Message receive(Wire wire, Deadline deadline) throws IOException {
        return Answer.result(wire.receive(MAX_ANSWER_BYTES, deadline));
    }

    @Override
    public void close() {
        spare.close();
    }
}
