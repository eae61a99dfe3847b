package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.MappedConsumer;
import io.rdmo.internal.backend.MappedWatcher;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.protocol.RingFrames.Header;
import io.rdmo.internal.protocol.RingFrames.Progress;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads a ring on behalf of one remote consumer or watcher, on the connection's thread. It holds the reader's place as
 * a process on this host would, until the connection ends or the client has been silent for the lease. It prepares a
 * run only when the last has been sent, so a slow client costs no more memory than a fast one.
 */
final class RingSession {
    /** The JDK copies each write from the heap through a direct buffer of the same size, which the thread keeps. */
    private static final int LONGEST_WRITE = 2 * RingFrames.RUN_BYTES;

    /** How often a watcher of an exposed ring looks for records, since no signal comes from the ring's host. */
    private static final long EXPOSED_POLL_MILLIS = 20;

    /** A watcher cannot go on yet after power loss, and should ask again. */
    static final class RedoIsOwed extends IOException {
        RedoIsOwed(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    private final RemoteReaders readers;
    private final Wire wire;
    private final Connection connection;
    private final LocalTarget target;
    private final StoredRegion ring;
    private final Selector selector;
    private final RingFeed feed;
    private final RingRuns runs;
    private final ByteBuffer input = RingFrames.buffer(16 * Progress.BYTES);
    private final Deque<ByteBuffer> output = new ArrayDeque<>();
    private RemoteReaders.@Nullable Place place;
    private @Nullable TailWaiter waiter;
    private @Nullable Progress question;
    private Deadline lease;
    /** The end of the last run. */
    private long sent;
    /** The position from which a watcher that has been overtaken goes on. */
    private long overtakenTo;

    private long limit;
    private long wantedRelease;
    private boolean owesAcknowledgement;
    private boolean isStalled;
    private boolean hasLeft;
    private volatile boolean isEvicted;

    /** Takes the reader's place, which only {@link #run} gives back. */
    RingSession(RemoteReaders readers, Wire wire, LocalTarget target, ReadRequest.Ring request) throws IOException {
        this.readers = readers;
        this.wire = wire;
        this.target = target;
        connection = wire.connection();
        ring = target.live(request.ring().name(), request.ring().generation());
        if (!ring.isRing()) {
            throw new IllegalArgumentException("region " + ring.name() + " is not a ring");
        } else if (ring.exposedAt() != null && request.consumes()) {
            throw new IOException(LocalTarget.whyConsumeInPlace(ring));
        }
        selector = Selector.open();
        try {
            feed = request.consumes() ? consume(request) : watch(request.received());
        } catch (IOException | RuntimeException | InternalError e) {
            freePlace();
            selector.close();
            throw e;
        }
        runs = new RingRuns(feed, RingLayout.capacity(ring.size()));
        sent = feed.position();
        lease = Deadline.after(readers.lease);
    }

    private RingFeed consume(ReadRequest.Ring request) throws IOException {
        String name = request.reader().isEmpty() ? null : Names.check("reader", request.reader());
        place = readers.take(target.identity(), request, wire.peer(), this::evict);
        MappedConsumer consumer = new MappedConsumer(target, ring, name);
        try {
            if (request.received() != ReadRequest.Ring.FIRST && consumer.released() > request.mayHaveReleased()) {
                throw new IllegalArgumentException("another reader has released the records of ring " + ring.name()
                        + " up to position " + consumer.released() + " while this reader was out of reach: close"
                        + " this reader, and open it again");
            } else if (request.received() > consumer.position()) {
                consumer.skipTo(request.received());
            }
            return consumer;
        } catch (IOException | RuntimeException | InternalError e) {
            consumer.close();
            throw e;
        }
    }

    private RingFeed watch(long received) throws IOException {
        if (ring.exposedAt() != null) {
            RingFeed watcher = watchExposed(received);
            requireReached(received, watcher.tailAtOpen());
            return watcher;
        }
        if (received != ReadRequest.Ring.FIRST) {
            try {
                target.store().syncPoints().awaitRedoOfReleased(ring);
            } catch (IOException e) {
                throw new RedoIsOwed(e);
            }
        }
        RingFile file = RingFile.forWatching(ring, target.identity());
        try {
            requireReached(received, file.tail());
        } catch (IllegalArgumentException e) {
            file.close();
            throw e;
        }
        return new MappedWatcher(file, received == ReadRequest.Ring.FIRST ? file.head() : received, this::overtaken);
    }

    private RingFeed watchExposed(long received) throws IOException {
        try {
            MemoryLink link = readers.exposedRegions.memoryLink(target.name(), ring);
            return new ExposedWatcher(new ExposedSource(link, readers.lease), ring, received, this::overtaken);
        } catch (ExposedRegions.Absent e) {
            // A watcher that has begun waits for the ring's host. A new one is told at once.
            throw received == ReadRequest.Ring.FIRST ? new IOException(e.getMessage(), e) : e;
        }
    }

    private void requireReached(long received, long tail) {
        if (received > tail) {
            throw new IllegalArgumentException("ring " + ring.name() + " no longer reaches position " + received
                    + ", so it was restored from a backup or lost writes: watch it again");
        }
    }

    private void overtaken(long from, long to) {
        overtakenTo = to;
        output.add(new Header(Header.OVERTAKEN, 0, from, to).toBuffer());
    }

    private void evict() {
        isEvicted = true;
        selector.wakeup();
    }

    void run() throws IOException {
        try (selector) {
            try {
                wire.send(
                        Answer.done()
                                .put(feed.released())
                                .put(feed.tailAtOpen())
                                .put(lease.nanos()),
                        lease);
                serve(connection.channel().register(selector, SelectionKey.OP_READ));
            } catch (UncheckedIOException hostIsLost) {
                throw hostIsLost.getCause();
            } finally {
                // The client may have seen any record that was sent.
                leave(feed.position());
            }
        } finally {
            if (waiter != null) {
                waiter.close();
            }
        }
    }

    private void serve(SelectionKey key) throws IOException {
        while (!isEvicted && !Thread.currentThread().isInterrupted()) {
            boolean isSent = send();
            if (isSent && hasLeft) {
                return;
            }
            boolean hasRead = receive();
            if (lease.hasPassed()) {
                throw new SocketTimeoutException("the reader of ring " + ring.name() + " is silent");
            } else if (!(isSent && prepare()) && !hasRead && !connection.hasBufferedInput()) {
                key.interestOps(SelectionKey.OP_READ | (isSent ? 0 : SelectionKey.OP_WRITE));
                long longest = ring.exposedAt() != null ? EXPOSED_POLL_MILLIS : Long.MAX_VALUE;
                selector.select(_ -> {}, Math.clamp(TimeUnit.NANOSECONDS.toMillis(lease.leftNanos()), 1, longest));
            }
        }
    }

    /** Returns whether nothing is left to send. */
    private boolean send() throws IOException {
        while (!output.isEmpty()) {
            ByteBuffer first = output.remove();
            ByteBuffer[] buffers =
                    output.isEmpty() ? new ByteBuffer[] {first} : new ByteBuffer[] {first, output.element()};
            long written = connection.write(buffers, 0, buffers.length);
            if (first.hasRemaining()) {
                output.addFirst(first);
                if (written == 0) {
                    connection.flush();
                    return false;
                }
            } else if (buffers.length > 1 && !buffers[1].hasRemaining()) {
                output.remove();
            }
        }
        return connection.flush();
    }

    private boolean receive() throws IOException {
        int read = connection.read(input);
        if (read < 0) {
            throw new EOFException("the reader of ring " + ring.name() + " has gone");
        }
        input.flip();
        while (input.remaining() >= Progress.BYTES) {
            accept(Progress.read(input));
        }
        input.compact();
        return read > 0;
    }

    private void accept(Progress progress) throws ProtocolException {
        if (hasLeft) {
            return;
        } else if (progress.released() > sent) {
            throw new ProtocolException("the reader of ring " + ring.name() + " released a record that it never got");
        }
        lease = Deadline.after(readers.lease);
        limit = progress.limit();
        wantedRelease = progress.released();
        owesAcknowledgement = true;
        if (progress.question() != Progress.NONE) {
            question = progress;
        }
        try {
            feed.release(wantedRelease);
        } catch (IllegalArgumentException noSuchRecord) {
            throw new ProtocolException(Failures.explain(noSuchRecord));
        } catch (IOException heldOrDamaged) {
            // The release stays unconfirmed, and each later frame repeats it.
        }
    }

    /** Queues the next frames, and returns whether there are any. */
    private boolean prepare() throws IOException {
        if (question != null) {
            Progress asked = question;
            question = null;
            byte[] answer = answer(asked).toArray();
            queue(new Header(Header.ANSWER, answer.length, feed.released(), asked.number()), ByteBuffer.wrap(answer));
        } else if (owesAcknowledgement) {
            output.add(new Header(Header.RELEASED, 0, feed.released(), 0).toBuffer());
        }
        owesAcknowledgement = false;
        try {
            if (!hasLeft && !isStalled && sent < limit && !queueRun() && ring.exposedAt() == null) {
                wakeOnNews();
            }
        } catch (IOException toldAtTheNextPoll) {
            setStalled(true);
        }
        return !output.isEmpty();
    }

    private Message answer(Progress asked) {
        try {
            if (asked.question() == Progress.POLL) {
                if (sent < limit) {
                    queueRun();
                }
                setStalled(false);
            } else if (asked.question() == Progress.RELEASE) {
                feed.release(asked.argument());
                sent = Math.max(sent, feed.released());
            } else {
                try {
                    feed.release(wantedRelease);
                } finally {
                    leave(asked.argument());
                }
            }
            return Answer.done().put("");
        } catch (RingFeed.Dropped e) {
            return Answer.done().put(Failures.explain(e));
        } catch (IOException | IllegalArgumentException e) {
            return Answer.failed(e);
        }
    }

    private void setStalled(boolean stalled) {
        if (stalled != isStalled) {
            isStalled = stalled;
            output.add(new Header(Header.STALLED, 0, stalled ? 1 : 0, 0).toBuffer());
        }
    }

    private boolean queueRun() throws IOException {
        RingRuns.Run run = runs.next();
        if (run != null) {
            sent = run.start() + run.records().remaining();
            queue(new Header(Header.RECORDS, run.records().remaining(), run.start(), 0), run.records());
        }
        return run != null;
    }

    private void queue(Header header, ByteBuffer body) {
        output.add(header.toBuffer());
        for (int at = 0; at < body.limit(); at += LONGEST_WRITE) {
            output.add(body.slice(at, Math.min(LONGEST_WRITE, body.limit() - at)));
        }
    }

    private void wakeOnNews() throws IOException {
        if (waiter == null) {
            waiter = new TailWaiter(RingFile.forReading(ring, target.identity()), selector::wakeup);
        }
        waiter.wakeAfter(Math.max(feed.position(), overtakenTo));
    }

    /** Frees the reader's place, once. */
    private void leave(long seen) throws IOException {
        if (hasLeft) {
            return;
        }
        hasLeft = true;
        try {
            if (feed instanceof MappedConsumer consumer) {
                consumer.closeAt(seen);
            } else {
                feed.close();
            }
        } finally {
            freePlace();
        }
    }

    private void freePlace() {
        if (place != null) {
            readers.free(place);
        }
    }
}
