package io.rdmo.internal.remote;

import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReadRequest.Named;
import io.rdmo.internal.store.StoredRegion;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges, rows and words through a worker, each on a connection of its own, and keeps one spare connection. A
 * read changes nothing, so it goes on over a new connection if its own is lost. Thread-safe.
 */
public final class RemoteReads implements AutoCloseable {
    /** Extra time for reaching the worker. Without it, a short timeout could never be met. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final int MAX_ANSWER_BYTES = 64 << 10;

    /** Takes a range part by part. */
    @FunctionalInterface
    public interface Sink {
        /** Returns false to end the read. The bytes are valid only during the call. */
        boolean accept(long offsetInRange, MemorySegment bytes) throws IOException;
    }

    private record Spare(Wire wire, ByteBuffer buffer, Deadline fresh) {}

    private final ControlClient client;
    private final AtomicReference<@Nullable Spare> spare = new AtomicReference<>();

    RemoteReads(ControlClient client) {
        this.client = client;
    }

    /** Gives the sink each byte once, in order. Gives up once the worker has been out of reach for the timeout. */
    void range(RemoteTarget target, StoredRegion region, long offset, long length, Sink sink) throws IOException {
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
                return;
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

    long row(
            RemoteTarget target,
            StoredRegion words,
            long guard,
            StoredRegion table,
            long offset,
            MemorySegment row,
            long timeoutNanos)
            throws IOException {
        long length = row.byteSize();
        LongFunction<Message> request = nanos ->
                target.request(new ReadRequest.Row(new Named(words), guard, new Named(table), offset, length, nanos));
        return await(request, row, 1, timeoutNanos);
    }

    long word(RemoteTarget target, StoredRegion region, long offset, long seen, long timeoutNanos) throws IOException {
        LongFunction<Message> request =
                nanos -> target.request(new ReadRequest.Word(new Named(region), offset, seen, nanos));
        return await(request, MemorySegment.NULL, seen, timeoutNanos);
    }

    static Sink into(MemorySegment destination) {
        return (at, bytes) -> {
            MemorySegment.copy(bytes, 0, destination, at, bytes.byteSize());
            return true;
        };
    }

    /** Asks until the value is other than {@code notYet}, which it returns at the timeout or an interrupt. */
    private long await(LongFunction<Message> request, MemorySegment bytes, long notYet, long timeoutNanos)
            throws IOException {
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
        Spare kept = takeSpare();
        Wire wire = kept != null ? kept.wire : dial(reaching.within(patience));
        ByteBuffer buffer = kept != null ? kept.buffer : ByteBuffer.allocate(0);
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
                fill(wire.connection(), buffer.clear().limit(part), Deadline.after(patience));
                if (!sink.accept(at, MemorySegment.ofBuffer(buffer.flip()))) {
                    return 0;
                }
            }
            long value = answer.number();
            isReusable = true;
            return value;
        } finally {
            Deadline fresh = new Deadline(System.nanoTime(), ReadRequest.IDLE_NANOS / 2);
            if (!isReusable || !spare.compareAndSet(null, new Spare(wire, buffer, fresh))) {
                wire.close();
            } else if (client.isClosed()) {
                close();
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

    private static void fill(Connection connection, ByteBuffer part, Deadline deadline) throws IOException {
        while (part.hasRemaining()) {
            int read = connection.read(part);
            if (read < 0) {
                throw new EOFException("the peer has closed the connection");
            } else if (read == 0) {
                connection.await(SelectionKey.OP_READ, deadline);
            }
        }
    }

    static Message receive(Wire wire, Deadline deadline) throws IOException {
        return Answer.result(wire.receive(MAX_ANSWER_BYTES, deadline));
    }

    private @Nullable Spare takeSpare() {
        Spare kept = spare.getAndSet(null);
        if (kept != null && (kept.fresh.hasPassed() || kept.wire.look() != Wire.Silence.OPEN)) {
            kept.wire.close();
            return null;
        }
        return kept;
    }

    /** Call it after the client is closed. */
    @Override
    public void close() {
        Spare kept = spare.getAndSet(null);
        if (kept != null) {
            kept.wire.close();
        }
    }
}
