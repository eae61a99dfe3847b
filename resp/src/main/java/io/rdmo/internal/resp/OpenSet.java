package io.rdmo.internal.resp;

import io.rdmo.RdmoException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The endpoints or the readers that the server has open. Any connection may use each, one at a time. Each is closed
 * when it has been idle for a while, so that another process can have it. Thread-safe.
 */
final class OpenSet<K, T extends OpenSet.Member> {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final int OPENING_LOCKS = 256;

    /** An endpoint or a reader. Whoever holds its lock may use it. */
    abstract static class Member {
        /** Fair, so that a read that waits in slices lets a release in between. */
        private final ReentrantLock lock = new ReentrantLock(true);

        private volatile long usedAt = System.nanoTime();
        private boolean isClosed;

        /** Whether it has failed, or what it belongs to has gone, so that it must be opened again. */
        abstract boolean isStale();

        abstract void close();

        /** Takes the lock, and returns true unless this member has been closed. The caller unlocks in either case. */
        final boolean lock() {
            lock.lock();
            return !isClosed;
        }

        final void unlock() {
            lock.unlock();
        }
    }

    private final String kind;
    private final int most;
    private final Limits limits;
    private final Function<K, T> opener;
    private final Map<K, T> open = new ConcurrentHashMap<>();
    private final Object[] opening =
            Stream.generate(Object::new).limit(OPENING_LOCKS).toArray();
    private final AtomicInteger places = new AtomicInteger();

    OpenSet(String kind, int most, Limits limits, Function<K, T> opener) {
        this.kind = kind;
        this.most = most;
        this.limits = limits;
        this.opener = opener;
    }

    /** Takes no lock, so it is only for members that can tell without one whether they are stale. */
    boolean isOpen(K key) {
        Member member = open.get(key);
        return member != null && !member.isStale();
    }

    /** Returns the member, locked, or null if it would have to be opened or waited for. */
    @Nullable
    T tryLock(K key) {
        T found = open.get(key);
        Member member = found;
        if (member == null || !member.lock.tryLock()) {
            return null;
        } else if (member.isClosed || member.isStale()) {
            member.unlock();
            return null;
        }
        member.usedAt = System.nanoTime();
        return found;
    }

    /** Returns the member, locked, and opens it if need be. */
    T lock(K key) {
        while (true) {
            T found = open.get(key);
            boolean isNew = found == null;
            found = found == null ? open(key) : found;
            Member member = found;
            if (member.lock() && (isNew || !member.isStale())) {
                member.usedAt = System.nanoTime();
                return found;
            }
            closeAndUnlock(key, member);
        }
    }

    private T open(K key) {
        synchronized (opening[Math.floorMod(key.hashCode(), OPENING_LOCKS)]) {
            T member = open.get(key);
            if (member != null) {
                return member;
            }
            if (places.get() >= most) {
                closeUnusedFor(limits.patience());
            }
            try {
                if (places.incrementAndGet() > most) {
                    throw RespError.unavailable(
                            "TOO_MANY_OPEN",
                            most + " " + kind + " are in use through RESP, which is the limit: RDMO.CLOSE some");
                }
                member = opener.apply(key);
                open.put(key, member);
                return member;
            } finally {
                if (member == null) {
                    places.decrementAndGet();
                }
            }
        }
    }

    void close(K key) {
        Member member = open.get(key);
        if (member != null) {
            member.lock();
            closeAndUnlock(key, member);
        }
    }

    void closeIdle() {
        closeUnusedFor(limits.idle());
    }

    private void closeUnusedFor(Duration time) {
        open.forEach((K key, T found) -> {
            Member member = found;
            if (System.nanoTime() - member.usedAt > time.toNanos() && member.lock.tryLock()) {
                closeAndUnlock(key, member);
            }
        });
    }

    void closeAll() {
        open.keySet().forEach(this::close);
    }

    private void closeAndUnlock(K key, Member member) {
        try {
            if (!member.isClosed) {
                member.isClosed = true;
                closeQuietly(member::close);
                open.remove(key);
                places.decrementAndGet();
            }
        } finally {
            member.unlock();
        }
    }

    /** Whatever is closed is closed even if that fails, and the next to open it meets any lasting fault. */
    static void closeQuietly(Runnable close) {
        try {
            close.run();
        } catch (RdmoException | InternalError e) {
            LOG.warn("an endpoint or a reader of RESP clients was not closed cleanly: {}", e.getMessage());
        }
    }
}
