package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.FrameSink;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.remote.BatchFrames;
import io.rdmo.internal.site.Writer;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves one link of {@link BatchFrames}, on a thread of its own: batches into queues, and progress back. */
final class Intake {
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);
    private static final long ANSWER_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final int LONE_BYTES = 4096;
    private static final int MAX_CHANNELS = 4 * EndpointStore.MAX_LIVE;

    /** Nothing more is heard from, or told to, a client that leaves this much unread. */
    private static final int MAX_UNSENT_BYTES = 128 << 10;

    private final Link link;
    private final Leases leases;
    private final Watchers watchers;
    private final Duration leaseTime;
    private final Loans loans;
    private final Map<Long, Inlet> inlets = new HashMap<>();
    private final Opener opener;

    /** The channels that are being opened, and that their writers still want. */
    private final Set<Long> opening = new HashSet<>();

    /** Those that the opener has made and no writer has heard of, which must not keep their endpoints. */
    private final Set<Inlet> unannounced = ConcurrentHashMap.newKeySet();

    /** Those that are not settled. */
    private final List<Inlet> watched = new ArrayList<>();

    private final Runnable waker = this::wake;
    private @Nullable Inlet latest;

    /** Whether all that has just come is one small batch. */
    private boolean isLoneRequest;

    /** Whether a loan is being read, which polls the link in the middle of its frame. */
    private boolean isCollecting;

    /** Stored before the last look at the counters. An engine stores those first, so one of them sees the other. */
    private volatile boolean awaitsEngine;

    Intake(Link link, Leases leases, Watchers watchers, Duration leaseTime) {
        this.link = link;
        this.leases = leases;
        this.watchers = watchers;
        this.leaseTime = leaseTime;
        opener = new Opener(link::wake);
        loans = new Loans(link, leaseTime);
        link.setSink(new Batches());
    }

    /** Serves until the link fails or this thread is interrupted. */
    void run() throws IOException {
        try {
            long workedAt = System.nanoTime();
            while (!Thread.currentThread().isInterrupted()) {
                boolean worked = link.poll();
                worked |= opener.complete();
                worked |= hear();
                report();
                if (isLoneRequest) {
                    awaitAnswer();
                }
                if (worked) {
                    workedAt = System.nanoTime();
                } else if (System.nanoTime() - workedAt < SPIN_NANOS) {
                    Waits.giveWay();
                } else {
                    sleep();
                }
            }
        } finally {
            watchers.remove(waker);
            link.awaitHangUp();
            Deadline expiry = new Deadline(link.heardAt(), link.isPeerGone() ? 0 : leaseTime.toNanos());
            inlets.values().forEach(inlet -> inlet.lease.leave(inlet, expiry));
            opener.close();
            unannounced.forEach(
                    inlet -> inlet.lease.leave(inlet, inlet.open.returning() ? expiry : Deadline.after(Duration.ZERO)));
        }
    }

    /** Its writer most likely waits. A poll would only delay the answer, and keep the engine from a shared core. */
    private void awaitAnswer() throws IOException {
        isLoneRequest = false;
        for (long start = System.nanoTime(); !watched.isEmpty() && System.nanoTime() - start < ANSWER_NANOS; ) {
            Waits.giveWay();
            report();
        }
    }

    private void sleep() throws IOException {
        awaitsEngine = !watched.isEmpty();
        link.await(report() ? Inlet.REPORT_NANOS : Link.QUIET_TICK_NANOS);
        awaitsEngine = false;
    }

    private void wake() {
        if (awaitsEngine) {
            link.wake();
        }
    }

    private boolean hear() throws IOException {
        boolean heard = false;
        for (Frame frame; canHear() && (frame = link.next()) != null; heard = true) {
            isLoneRequest = !heard && frame.type() == BatchFrames.BATCH && frame.length() <= LONE_BYTES;
            if (frame.type() == BatchFrames.OPEN) {
                open(frame.channel(), BatchFrames.Open.read(frame.message()));
            } else if (frame.type() == BatchFrames.CLOSE) {
                close(frame.channel(), frame.message());
            } else {
                Inlet inlet = find(frame.channel());
                if (inlet != null) {
                    hear(inlet, frame);
                }
            }
        }
        return heard;
    }

    private boolean canHear() {
        return link.unsentBytes() < MAX_UNSENT_BYTES && opener.pending() < 2 * MAX_CHANNELS;
    }

    private void open(long channel, BatchFrames.Open open) throws ProtocolException {
        if (inlets.containsKey(channel) || opening.contains(channel) || open.ticket() == 0) {
            throw new ProtocolException("channel " + channel + " is open already, or has no ticket");
        } else if (inlets.size() + opening.size() >= MAX_CHANNELS) {
            shut(channel, new IOException("a connection has up to " + MAX_CHANNELS + " endpoints open"));
            return;
        }
        opening.add(channel);
        opener.submit(open, () -> {
            try {
                Inlet inlet = new Inlet(link, channel, open, leases);
                unannounced.add(inlet);
                return () -> announce(inlet);
            } catch (IOException | IllegalArgumentException | UncheckedIOException | InternalError e) {
                return () -> refuse(channel, open, e);
            }
        });
    }

    private void announce(Inlet inlet) {
        unannounced.remove(inlet);
        if (!opening.remove(inlet.channel)) {
            return;
        }
        inlets.put(inlet.channel, inlet);
        watchers.add(inlet.open.target(), waker);
        watch(inlet);
        try {
            inlet.sayOpened();
        } catch (Lease.Lost e) {
            shut(inlet.channel, e);
        } catch (UncheckedIOException | InternalError e) {
            shutDamaged(inlet.channel, e);
        }
    }

    private void refuse(long channel, BatchFrames.Open open, Throwable why) {
        opening.remove(channel);
        switch (why) {
            case Writer.Replaced _ -> sayShut(channel, true, why, leases.finalVolume(open.ticket()));
            case Denied _ -> sayShut(channel, true, why, BatchFrames.UNKNOWN_VOLUME);
            case UncheckedIOException _, InternalError _ -> shutDamaged(channel, why);
            default -> shut(channel, why);
        }
    }

    /** The channel may be open, on its way to that, or one that only names a lease of an earlier link. */
    private void close(long channel, Message body) throws IOException {
        long told = body.number();
        BatchFrames.Open open = BatchFrames.Open.read(body);
        opening.remove(channel);
        Inlet inlet = inlets.get(channel);
        if (inlet != null) {
            forget(inlet);
        }
        opener.submit(open, () -> {
            leases.release(open, told);
            return () -> link.begin(BatchFrames.CLOSED, channel, 0);
        });
    }

    private void hear(Inlet inlet, Frame frame) throws IOException {
        int type = frame.type();
        isCollecting = type == BatchFrames.LOAN;
        int lentBatchBytes = isCollecting ? loans.collect(frame) : 0;
        isCollecting = false;
        try {
            watch(inlet);
            switch (type) {
                case BatchFrames.BATCH, BatchFrames.AWAITED, BatchFrames.STARTED ->
                    inlet.write(type, frame.bytes(), frame.start(), frame.length());
                case BatchFrames.LOAN -> inlet.write(type, loans.batch.segment(), 0, lentBatchBytes);
                case BatchFrames.TOLD -> inlet.lease.setTold(inlet, frame.number(0));
                default -> throw frame.unexpected();
            }
        } catch (ProtocolException e) {
            throw e;
        } catch (IOException | UncheckedIOException | InternalError e) {
            fail(inlet, e);
        }
    }

    private void fail(Inlet inlet, Throwable why) {
        if (why instanceof IOException) {
            shut(inlet.channel, why);
        } else {
            shutDamaged(inlet.channel, why);
        }
    }

    /** Receives each batch but the smallest straight into its queue. */
    private final class Batches implements FrameSink {
        /** Null once the batch has failed, after which the rest of it is dropped. */
        private @Nullable Inlet inlet;

        private int type;
        private int received;

        @Override
        public boolean begin(int frameType, long channel, int length) {
            boolean isBatch = frameType == BatchFrames.BATCH
                    || frameType == BatchFrames.AWAITED
                    || frameType == BatchFrames.STARTED;
            inlet = isBatch && length > LONE_BYTES && !isCollecting && canHear() ? find(channel) : null;
            if (inlet == null) {
                return false;
            }
            type = frameType;
            received = 0;
            try {
                inlet.lease.reserve(inlet, length);
            } catch (IOException | UncheckedIOException | InternalError e) {
                drop(e);
            }
            return true;
        }

        @Override
        public void take(MemorySegment source, long offset, int length) {
            try {
                if (inlet != null) {
                    inlet.lease.receive(inlet, received, source, offset, length);
                }
            } catch (IOException | InternalError e) {
                drop(e);
            }
            received += length;
        }

        @Override
        public void end() throws ProtocolException {
            try {
                if (inlet != null && inlet.equals(find(inlet.channel))) {
                    watch(inlet);
                    inlet.commit(type, received);
                }
            } catch (ProtocolException e) {
                throw e;
            } catch (IOException | UncheckedIOException | InternalError e) {
                drop(e);
            }
        }

        private void drop(Throwable why) {
            if (inlet != null && inlet.equals(find(inlet.channel))) {
                fail(inlet, why);
            }
            inlet = null;
        }
    }

    private @Nullable Inlet find(long channel) {
        latest = latest != null && latest.channel == channel ? latest : inlets.get(channel);
        return latest;
    }

    /** The link's other endpoints go on. This one's files are opened anew when its writer asks again. */
    private void shutDamaged(long channel, Throwable fault) {
        Inlet inlet = inlets.get(channel);
        if (inlet != null) {
            inlet.lease.close();
        }
        shut(channel, new IOException("the worker cannot use its files: " + Failures.explain(fault)));
    }

    private void shut(long channel, Throwable why) {
        Inlet inlet = inlets.get(channel);
        long queuedVolume = BatchFrames.UNKNOWN_VOLUME;
        if (inlet != null) {
            queuedVolume = inlet.lease.queuedVolume(inlet);
            forget(inlet);
        }
        sayShut(channel, false, why, queuedVolume);
    }

    private void sayShut(long channel, boolean forGood, Throwable why, long queuedVolume) {
        link.send(
                BatchFrames.SHUT,
                channel,
                new Message().put(forGood).put(Failures.explain(why)).put(queuedVolume));
    }

    private void forget(Inlet inlet) {
        inlets.remove(inlet.channel);
        watched.remove(inlet);
        latest = null;
        inlet.lease.leave(inlet, Deadline.after(leaseTime));
    }

    private void watch(Inlet inlet) {
        if (!inlet.isWatched) {
            inlet.isWatched = true;
            watched.add(inlet);
        }
    }

    /** Returns whether there is more to tell in a moment. */
    private boolean report() throws IOException {
        boolean soon = false;
        for (int i = watched.size() - 1; i >= 0 && link.unsentBytes() < MAX_UNSENT_BYTES; i--) {
            Inlet inlet = watched.get(i);
            try {
                Inlet.News news = inlet.report(false);
                soon |= news == Inlet.News.DUE_SOON;
                if (news == Inlet.News.SETTLED) {
                    watched.remove(i).isWatched = false;
                }
            } catch (Lease.Lost e) {
                shut(inlet.channel, e);
            } catch (UncheckedIOException | InternalError e) {
                shutDamaged(inlet.channel, e);
            }
        }
        link.transmit();
        return soon;
    }
}
