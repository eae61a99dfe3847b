package io.rdmo.internal.remote;

import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Backoff;
import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.protocol.RingFrames.Progress;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A remote reader's connection, and the thread that owns it. The thread fills the inbox, reports the application's
 * progress, renews the lease, and reconnects. The application's thread writes only the volatile fields.
 */
final class RingStream {
    /** Releases are gathered for this long, unless they are urgent. */
    private static final long GATHER_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** An attempt that met a silent relay must not hold up the next for the whole of a long timeout. */
    private static final Duration LONGEST_ATTEMPT = Duration.ofSeconds(10);

    private static final int DENIALS_TO_BELIEVE = 3;

    private record Question(int kind, long number, long argument) {
        static final Question NONE = new Question(Progress.NONE, 0, 0);
    }

    /** The worker has answered, but does not give the reader its place. */
    private static final class Refused extends IOException {
        Refused(Denied cause) {
            super(cause.getMessage(), cause);
        }
    }

    final RingInbox inbox = new RingInbox();
    long tailAtOpen;
    private final RemoteTarget target;
    private final ControlClient client;
    private final StoredRegion ring;
    private final boolean consumes;
    private final String reader;
    private final long ticket = Token.randomId();
    private final RingReceiver receiver = new RingReceiver(inbox);
    private final Selector selector;
    private final Thread thread;
    private long heartbeatNanos;

    private volatile long released;
    private volatile long mayHaveReleased;
    private volatile long limit;
    /** The number of the question whose answer ends the stream. */
    private volatile long farewell = -1;

    private volatile Question question = Question.NONE;
    private volatile boolean isUrgent;
    /** Set by the stream's thread before a long sleep, from which the next release must wake it. */
    private volatile boolean isDozing;

    private volatile boolean isStopping;

    /** Returns once the worker has given the reader its place. */
    RingStream(RemoteTarget target, ControlClient client, StoredRegion ring, boolean consumes, String reader)
            throws IOException {
        this.target = target;
        this.client = client;
        this.ring = ring;
        this.consumes = consumes;
        this.reader = reader;
        selector = Selector.open();
        try {
            Wire first = attachFirst();
            released = inbox.confirmed();
            thread = Threads.unstarted("reader", () -> run(first));
        } catch (IOException | RuntimeException e) {
            selector.close();
            throw e;
        }
        thread.start();
    }

    private Wire attachFirst() throws IOException {
        try {
            return client.persist(Deadline.after(client.settings.patience()), deadline -> {
                Wire wire = Purpose.READS.dial(client.worker, client.settings, deadline);
                try {
                    tailAtOpen = attach(wire, deadline);
                } catch (Refused notWorthARetry) {
                    throw new UncheckedIOException(notWorthARetry);
                }
                return wire;
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** Returns the ring's tail. Closes the wire if it throws. */
    private long attach(Wire wire, Deadline deadline) throws IOException {
        try {
            ReadRequest request = new ReadRequest.Ring(
                    new ReadRequest.Named(ring),
                    consumes,
                    reader,
                    ticket,
                    receiver.received(),
                    Math.max(released, mayHaveReleased));
            wire.send(target.request(request), deadline);
            Message answer = RemoteReads.receive(wire, deadline);
            long head = answer.number();
            long tail = answer.number();
            long lease = Math.min(
                    answer.number(), Deadline.after(client.settings.patience()).nanos());
            heartbeatNanos = Math.max(lease / 4, GATHER_NANOS);
            receiver.restart(head);
            return tail;
        } catch (IOException | RuntimeException e) {
            wire.close();
            if (e instanceof Denied denied) {
                throw new Refused(denied);
            }
            throw e;
        }
    }

    /** Has the release sent soon. */
    void release(long position) {
        released = position;
        if (isDozing) {
            isDozing = false;
            selector.wakeup();
        }
    }

    /** Has the progress sent now, and lets the worker send records up to about that position. */
    void report(long newLimit) {
        limit = newLimit;
        isUrgent = true;
        selector.wakeup();
    }

    /** Has the question asked on each connection until another replaces it, and returns its number. */
    long ask(int kind, long argument) {
        Question next = new Question(kind, question.number + 1, argument);
        if (kind == Progress.RELEASE) {
            mayHaveReleased = argument;
        } else if (kind == Progress.CLOSE) {
            farewell = next.number;
        }
        question = next;
        selector.wakeup();
        return next.number;
    }

    /** Keeps the last question from being asked again. */
    void withdraw() {
        question = new Question(Progress.NONE, question.number, 0);
    }

    /** Notes that the worker has rejected the release that was last asked for. */
    void releaseFailed() {
        mayHaveReleased = 0;
    }

    void stop() {
        isStopping = true;
        thread.interrupt();
        Threads.join(thread);
    }

    private void run(Wire first) {
        IOException end = new IOException("the reader of ring " + ring.name() + " is closed");
        try (selector) {
            for (Wire wire = first; wire != null; wire = reconnect()) {
                try (Wire open = wire) {
                    serve(open.connection());
                } catch (IOException lost) {
                    inbox.disconnected(new IOException(client.unreachable(lost), lost), false);
                }
                // A socket is not closed until its selector has noticed.
                selector.selectNow();
            }
        } catch (IOException e) {
            end = e;
        } catch (RuntimeException | OutOfMemoryError e) {
            end = new IOException(Failures.explain(e), e);
        } finally {
            inbox.disconnected(end, true);
        }
    }

    /** Returns null once the reader is closed, and throws if no later attempt could succeed. */
    private @Nullable Wire reconnect() throws IOException {
        int denials = 0;
        for (Backoff backoff = new Backoff(); ; ) {
            LockSupport.parkNanos(backoff.nextNanos());
            if (isStopping || inbox.isAnswered(farewell)) {
                return null;
            }
            try {
                Deadline deadline = Deadline.after(client.settings.patience()).within(LONGEST_ATTEMPT);
                Wire wire = Purpose.READS.dial(client.worker, client.settings, deadline);
                attach(wire, deadline);
                inbox.connected();
                return wire;
            } catch (Refused e) {
                requireListed();
                inbox.disconnected(e, true);
            } catch (IOException e) {
                // A handshake with no token is also denied if its connection is cut at the wrong moment.
                denials = e instanceof Denied ? denials + 1 : 0;
                inbox.disconnected(new IOException(client.unreachable(e), e), denials >= DENIALS_TO_BELIEVE);
            }
        }
    }

    private void requireListed() throws RingFeed.Dropped {
        try {
            target.requireListed(ring);
        } catch (RegionMemory.Dropped e) {
            throw new RingFeed.Dropped("ring " + ring.name() + " has been dropped");
        }
    }

    private void serve(Connection connection) throws IOException {
        SelectionKey key = connection.channel().register(selector, SelectionKey.OP_READ);
        ByteBuffer out = RingFrames.buffer(Progress.BYTES).flip();
        Duration patience = client.settings.patience();
        Deadline hearing = Deadline.after(patience);
        long sentAt = System.nanoTime();
        long sentReleased = -1;
        long sentNumber = 0;
        isUrgent = true;
        while (!isStopping) {
            boolean hasRead = receiver.receive(connection::read, released, limit);
            if (hasRead) {
                hearing = Deadline.after(patience);
            } else if (hearing.hasPassed()) {
                throw new SocketTimeoutException("the peer does not answer");
            }
            Question asked = question;
            long pause = (released == sentReleased ? heartbeatNanos : GATHER_NANOS) - (System.nanoTime() - sentAt);
            if (!out.hasRemaining() && (isUrgent || pause <= 0 || asked.number != sentNumber)) {
                isUrgent = false;
                sentReleased = released;
                int kind = asked.number == sentNumber ? Progress.NONE : asked.kind;
                new Progress(sentReleased, limit, kind, asked.number, asked.argument)
                        .putIn(out.clear())
                        .flip();
                sentNumber = asked.number;
                sentAt = System.nanoTime();
                pause = GATHER_NANOS;
            }
            if (out.hasRemaining()) {
                connection.write(out);
            }
            boolean isSent = connection.flush() && !out.hasRemaining();
            if (!hasRead && !connection.hasBufferedInput()) {
                key.interestOps(SelectionKey.OP_READ | (isSent ? 0 : SelectionKey.OP_WRITE));
                sleep(isSent ? pause : heartbeatNanos, sentReleased);
            }
        }
    }

    private void sleep(long nanos, long sentReleased) throws IOException {
        isDozing = nanos > GATHER_NANOS;
        boolean mayDoze = released == sentReleased && !isUrgent;
        selector.select(_ -> {}, mayDoze ? Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanos)) : 1);
        isDozing = false;
    }
}
