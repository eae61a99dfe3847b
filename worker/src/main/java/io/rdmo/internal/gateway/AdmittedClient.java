package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One admitted connection and its session, which is either parked in {@link AdmittedClients} or owned by one thread. */
final class AdmittedClient {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    private enum State {
        PARKED,
        RUNNING,
        /** Running, and must run again afterwards. */
        WOKEN,
        CLOSED
    }

    final Wire wire;
    final Runnable waker = this::wake;
    private final AdmittedClients clients;
    private final String peer;
    private final Runnable turn = this::run;

    // Only the owning thread uses these. The monitor hands them to the next owner.
    private Session session;
    private SessionThreads threads;
    private @Nullable SelectionKey key;

    // Guarded by the monitor.
    private State state = State.PARKED;
    private long dueAt;

    AdmittedClient(AdmittedClients clients, Wire wire, Session first, SessionThreads threads) {
        this.clients = clients;
        this.wire = wire;
        this.threads = threads;
        session = first;
        peer = wire.peer();
    }

    /** Puts another session in the current one's place. The current one must return the result. */
    Idle become(Session next, SessionThreads itsThreads) {
        session = next;
        threads = itsThreads;
        return new Idle(0, 0);
    }

    /** Whether other clients are waiting for a thread, so that the session should soon return. */
    boolean isHoldingUpOthers() {
        return threads.isContended();
    }

    /** Has the session served soon. Any thread may call it. */
    void wake() {
        synchronized (this) {
            if (state != State.PARKED) {
                state = state == State.CLOSED ? state : State.WOKEN;
                return;
            }
            state = State.RUNNING;
        }
        threads.execute(turn);
    }

    /** Wakes the client if its time is up. Returns how long it will otherwise stay parked. */
    long wakeIfDue(long now) {
        synchronized (this) {
            if (state != State.PARKED) {
                return Long.MAX_VALUE;
            } else if (dueAt - now > 0) {
                return dueAt - now;
            }
        }
        wake();
        return Long.MAX_VALUE;
    }

    private void run() {
        boolean goesOn = false;
        try {
            Idle idle = session.serve(this);
            if (idle != null) {
                park(idle);
                goesOn = true;
            }
        } catch (ProtocolException | Denied e) {
            clients.complaints.warn("the connection from " + peer + " has failed: " + Failures.explain(e));
        } catch (IOException e) {
            LOG.debug("the connection from {} has ended: {}", peer, Failures.explain(e));
        } catch (RuntimeException | InternalError | OutOfMemoryError e) {
            // Only this client's link fails: the other links and the engines go on.
            LOG.error("the connection from {} has failed", peer, e);
        } finally {
            if (!goesOn) {
                close();
            }
        }
    }

    private void park(Idle idle) throws IOException {
        if (idle.nanos() > 0) {
            key = key != null ? key : clients.register(this);
            key.interestOps(idle.operations());
        }
        boolean isParked;
        synchronized (this) {
            isParked = state == State.RUNNING && idle.nanos() > 0;
            state = isParked ? State.PARKED : State.RUNNING;
            dueAt = System.nanoTime() + idle.nanos();
        }
        if (isParked) {
            clients.parked(idle.nanos());
        } else {
            threads.execute(turn);
        }
    }

    /** For the owning thread, or for any thread once the gateway's threads have ended. */
    void close() {
        synchronized (this) {
            state = State.CLOSED;
        }
        try (wire) {
            session.close();
        } catch (RuntimeException | InternalError e) {
            LOG.error("the connection from {} was not closed cleanly", peer, e);
        } finally {
            clients.remove(this);
        }
    }
}
