package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.ChunkSource;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.MappedConsumer;
import io.rdmo.internal.backend.MappedWatcher;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.protocol.RingFrames.Header;
import io.rdmo.internal.protocol.RingFrames.Progress;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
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
    private static final int LONGEST_WRITE = 2 * RingChunk.RUN_BYTES;

    /** No signal comes from an exposed ring's host, so the ring is polled: ever more seldom while it stays empty. */
    private static final long LONGEST_POLL_MILLIS = 20;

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
    private final ChunkSource feed;
    private final ByteBuffer input = RingFrames.buffer(256 * Progress.BYTES);
    private final Deque<ByteBuffer> output = new ArrayDeque<>();
    private Runnable freePlace = () -> {};
    private @Nullable TailWaiter waiter;
    private @Nullable Progress question;
    private Deadline lease;
    /** The end of the last run. */
    private long sent;
    /** The end of the last run or gap. */
    private long reached;

    private long sentAt = System.nanoTime();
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
        }
        selector = Selector.open();
        try {
            if (request.consumes()) {
                freePlace = readers.take(target.identity(), request, wire.peer(), this::evict);
            }
            feed = ring.exposedAt() == null ? openMapped(request) : openExposed(request);
        } catch (IOException | RuntimeException | InternalError e) {
            freePlace.run();
            selector.close();
            throw e;
        }
        sent = Math.max(feed.released(), request.received());
        reached = sent;
        lease = Deadline.after(readers.lease);
    }

    private ChunkSource openMapped(ReadRequest.Ring request) throws IOException {
        if (request.consumes()) {
            return MappedConsumer.resume(target, ring, request.reader(), request.received(), request.mayHaveReleased());
        } else if (request.received() != RingFeed.FIRST) {
            try {
                target.store().syncPoints().awaitRedoOfReleased(ring);
            } catch (IOException e) {
                throw new RedoIsOwed(e);
            }
        }
        return new MappedWatcher(target, ring, request.received(), (_, _) -> {});
    }

    private ChunkSource openExposed(ReadRequest.Ring request) throws IOException {
        try {
            MemoryLink link = readers.exposedRegions.memoryLink(target.name(), ring);
            return new ExposedChunks(new ExposedSource(link, readers.lease), ring, request);
        } catch (ExposedRegions.Absent | UncheckedIOException e) {
            // A reader that has begun waits for the ring's host. A new one is told at once.
            IOException absent = e instanceof IOException known ? known : new ExposedRegions.Absent(ring, " any more");
            throw request.received() == RingFeed.FIRST ? new IOException(absent.getMessage(), e) : absent;
        }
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
                leave(Long.MAX_VALUE);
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
                long idle = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sentAt);
                long longest = ring.exposedAt() != null ? Math.clamp(idle / 4, 1, LONGEST_POLL_MILLIS) : Long.MAX_VALUE;
                selector.select(_ -> {}, Math.clamp(TimeUnit.NANOSECONDS.toMillis(lease.leftNanos()), 1, longest));
            }
        }
    }

    /** Returns whether nothing is left to send. */
    private boolean send() throws IOException {
        while (!output.isEmpty()) {
            ByteBuffer[] buffers = output.toArray(ByteBuffer[]::new);
            if (connection.write(buffers, 0, Math.min(2, buffers.length)) == 0) {
                break;
            }
            output.removeIf(buffer -> !buffer.hasRemaining());
        }
        return connection.flush() && output.isEmpty();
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
        try {
            if (read > 0 && !hasLeft) {
                feed.release(wantedRelease);
            }
        } catch (IllegalArgumentException noSuchRecord) {
            throw new ProtocolException(Failures.explain(noSuchRecord));
        } catch (IOException heldOrDamaged) {
            // The release stays unconfirmed, and each later frame repeats it.
        }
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
                reached = Math.max(reached, sent);
            } else if (asked.question() == Progress.CHECK) {
                feed.requireRecordAt(asked.argument());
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
        RingChunk chunk;
        long from = reached;
        try {
            for (chunk = feed.nextChunk(); chunk instanceof RingChunk.Gap gap; chunk = feed.nextChunk()) {
                reached = gap.to();
            }
        } finally {
            if (reached != from) {
                output.add(new Header(Header.OVERTAKEN, 0, from, reached).toBuffer());
            }
        }
        if (chunk instanceof RingChunk.Run(long start, MemorySegment records)) {
            sent = start + records.byteSize();
            reached = sent;
            sentAt = System.nanoTime();
            queue(new Header(Header.RECORDS, (int) records.byteSize(), start, 0), records.asByteBuffer());
        }
        return chunk != null;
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
        waiter.wakeAfter(reached);
    }

    /** Frees the reader's place, once. */
    private void leave(long seen) {
        if (hasLeft) {
            return;
        }
        hasLeft = true;
        try {
            feed.closeAt(seen);
        } finally {
            freePlace.run();
        }
    }
}
