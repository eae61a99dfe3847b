package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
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

/** Serves one link of {@link BatchFrames}: batches into queues, and progress back. */
final class BatchSession implements Session {
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    /** A link keeps its thread through a pause of this length, so that a busy writer meets no hand-over. */
    private static final long STAY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** How long a busy link keeps its thread while other links wait for one. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long ANSWER_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
    static final int LONE_BYTES = 4096;
    private static final int MAX_CHANNELS = 4 * EndpointStore.MAX_LIVE;

    private final Link link;
    private final Leases leases;
    private final LinkWakers linkWakers;
    private final Duration leaseTime;
    private final Map<Long, ChannelState> states = new HashMap<>();
    private final EndpointOpener opener;

    /** The channels that are being opened, and that their writers still want. */
    private final Set<Long> opening = new HashSet<>();

    /** Opened channels whose writers have not been told yet. They must free their endpoints if the link ends. */
    private final Set<ChannelState> unannounced = ConcurrentHashMap.newKeySet();

    /** The channels that may still have progress to report. */
    private final List<ChannelState> watched = new ArrayList<>();

    /** The targets whose engines have the waker. An idle link has none, so that it costs the engines nothing. */
    private final Map<String, LinkWakers.OfTarget> wakingTargets = new HashMap<>();

    private final Runnable waker = this::wake;
    private @Nullable ChannelState latest;

    /** Whether the last read of the link found only one small batch, whose writer may wait until it has run. */
    private boolean awaitsAnswer;

    /** Whether that read found several frames. Their callers then need the cores more than a spin here would help them. */
    private boolean isCrowded;

    /** Set before the last read of the counters. An engine writes them and then reads this, so no wake is lost. */
    private volatile boolean awaitsEngine;

    BatchSession(Link link, GatewayContext gateway) {
        this.link = link;
        leases = gateway.leases();
        linkWakers = gateway.linkWakers();
        leaseTime = gateway.lease();
        opener = new EndpointOpener(gateway.clients().openers, link::wake);
        link.setSink(new LargeBatches(this));
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        awaitsEngine = false;
        for (long start = System.nanoTime(); !Thread.currentThread().isInterrupted(); ) {
            link.poll();
            opener.complete();
            receive();
            report();
            if (awaitsAnswer) {
                awaitAnswer();
            }
            long idleNanos = link.idleNanos();
            boolean mustYield =
                    client.isHoldingUpOthers() && (idleNanos > 0 || System.nanoTime() - start > SLICE_NANOS);
            if (link.canPark() && (mustYield || idleNanos >= STAY_NANOS)) {
                return park(client);
            } else if (idleNanos >= SPIN_NANOS || (idleNanos > 0 && isCrowded)) {
                link.await(prepareToSleep(link.canPark() ? STAY_NANOS : Link.QUIET_TICK_NANOS));
                awaitsEngine = false;
            } else if (idleNanos > 0) {
                Waits.giveWay();
            }
        }
        return null;
    }

    private Idle park(AdmittedClient client) throws IOException {
        if (watched.isEmpty() && !wakingTargets.isEmpty()) {
            wakingTargets.clear();
            linkWakers.remove(waker);
        }
        return link.park(prepareToSleep(Long.MAX_VALUE), client.waker);
    }

    @Override
    public void close() {
        try (link) {
            linkWakers.remove(waker);
            link.awaitHangUp();
            Deadline expiry = new Deadline(link.heardAt(), link.isPeerGone() ? 0 : leaseTime.toNanos());
            states.values().forEach(state -> state.lease.leave(state, expiry));
            opener.afterAll(() -> unannounced.forEach(state ->
                    state.lease.leave(state, state.open.returning() ? expiry : Deadline.after(Duration.ZERO))));
        }
    }

    /** A lone request's writer is likely waiting. A poll would delay the answer, and an engine on the same core. */
    private void awaitAnswer() throws IOException {
        awaitsAnswer = false;
        for (long start = System.nanoTime(); !watched.isEmpty() && System.nanoTime() - start < ANSWER_NANOS; ) {
            Waits.giveWay();
            report();
        }
    }

    /** Has the engines wake the link, and returns how long the link may sleep. */
    private long prepareToSleep(long longestNanos) throws IOException {
        awaitsEngine = !watched.isEmpty();
        // An engine that recovers or halts wakes nobody.
        return report()
                ? ChannelState.REPORT_NANOS
                : awaitsEngine ? Math.min(longestNanos, Link.QUIET_TICK_NANOS) : longestNanos;
    }

    private void wake() {
        if (awaitsEngine) {
            link.wake();
        }
    }

    private void receive() throws IOException {
        boolean received = false;
        for (Frame frame; canReceive() && (frame = link.next()) != null; received = true) {
            boolean isLone = !received && !frame.isFollowed() && frame.length() <= LONE_BYTES;
            awaitsAnswer = isLone && frame.type() == BatchFrames.BATCH;
            isCrowded = received;
            if (frame.type() == BatchFrames.OPEN) {
                open(frame.channel(), BatchFrames.Open.read(frame.message()));
            } else if (frame.type() == BatchFrames.CLOSE) {
                close(frame.channel(), frame.message());
            } else {
                ChannelState state = find(frame.channel());
                if (state != null) {
                    receive(state, frame, isLone);
                }
            }
        }
    }

    /** The session stops reading, and reporting, while the client leaves too much unread. */
    boolean canReceive() {
        return link.hasRoom() && opener.pending() < 2 * MAX_CHANNELS;
    }

    private void open(long channel, BatchFrames.Open open) throws ProtocolException {
        if (states.containsKey(channel) || opening.contains(channel) || open.ticket() == 0) {
            throw new ProtocolException("channel " + channel + " is open already, or has no ticket");
        } else if (states.size() + opening.size() >= MAX_CHANNELS) {
            shut(channel, new IOException("a connection has up to " + MAX_CHANNELS + " endpoints open"));
            return;
        }
        opening.add(channel);
        opener.submit(open, () -> {
            try {
                link.grant().require(Grant.Right.WRITE, open.target(), "open an endpoint");
                ChannelState state = new ChannelState(link, channel, open, leases);
                unannounced.add(state);
                return () -> announce(state);
            } catch (IOException | IllegalArgumentException | UncheckedIOException | InternalError e) {
                return () -> refuse(channel, open, e);
            }
        });
    }

    private void announce(ChannelState state) {
        unannounced.remove(state);
        if (!opening.remove(state.channel)) {
            return;
        }
        states.put(state.channel, state);
        watch(state);
        try {
            state.sayOpened();
        } catch (Lease.Lost | UncheckedIOException | InternalError e) {
            shut(state.channel, e);
        }
    }

    private void refuse(long channel, BatchFrames.Open open, Throwable why) {
        opening.remove(channel);
        switch (why) {
            case LockedQueue.Replaced _ ->
                sayShut(channel, true, Failures.explain(why), leases.finalVolume(open.ticket()));
            case Denied _ -> sayShut(channel, true, Failures.explain(why), BatchFrames.UNKNOWN_VOLUME);
            default -> shut(channel, why);
        }
    }

    /** The channel may be open or still opening, or may only name a lease from an earlier link. */
    private void close(long channel, Message body) throws IOException {
        long told = body.number();
        BatchFrames.Open open = BatchFrames.Open.read(body);
        opening.remove(channel);
        ChannelState state = states.get(channel);
        if (state != null) {
            forget(state);
        }
        Runnable release = link.grant().covers(open.target()) ? leases.beginRelease(open, told) : () -> {};
        opener.submit(open, () -> {
            release.run();
            return () -> link.begin(BatchFrames.CLOSED, channel, 0);
        });
    }

    private void receive(ChannelState state, Frame frame, boolean isLone) throws IOException {
        int type = frame.type();
        try {
            watch(state);
            switch (type) {
                case BatchFrames.BATCH, BatchFrames.AWAITED, BatchFrames.STARTED ->
                    state.write(frame, isLone ? wakingTargets.get(state.open.target()) : null);
                case BatchFrames.TOLD -> state.lease.setTold(state, frame.number(0));
                case BatchFrames.CLAIMS -> state.storeClaims(frame);
                default -> throw frame.unexpected();
            }
        } catch (ProtocolException e) {
            throw e;
        } catch (IOException | UncheckedIOException | InternalError e) {
            shut(state.channel, e);
        }
    }

    @Nullable
    ChannelState find(long channel) {
        latest = latest != null && latest.channel == channel ? latest : states.get(channel);
        return latest;
    }

    /** Shuts one channel, and the link goes on. Damaged files are reopened when their writer asks again. */
    void shut(long channel, Throwable why) {
        boolean isDamage = why instanceof UncheckedIOException || why instanceof InternalError;
        ChannelState state = states.get(channel);
        long queuedVolume = BatchFrames.UNKNOWN_VOLUME;
        if (state != null) {
            if (isDamage) {
                state.lease.close();
            }
            queuedVolume = state.lease.queuedVolume(state);
            forget(state);
        }
        String prefix = isDamage ? "the worker cannot use its files: " : "";
        sayShut(channel, false, prefix + Failures.explain(why), queuedVolume);
    }

    private void sayShut(long channel, boolean forGood, String why, long queuedVolume) {
        link.send(BatchFrames.SHUT, channel, new Message().put(forGood).put(why).put(queuedVolume));
    }

    private void forget(ChannelState state) {
        states.remove(state.channel);
        watched.remove(state);
        latest = null;
        state.lease.leave(state, Deadline.after(leaseTime));
    }

    void watch(ChannelState state) {
        if (!state.isWatched) {
            state.isWatched = true;
            watched.add(state);
            if (!wakingTargets.containsKey(state.open.target())) {
                wakingTargets.put(state.open.target(), linkWakers.add(state.open.target(), waker));
            }
        }
    }

    /** Sends the progress of the watched channels, and returns whether another report is due soon. */
    private boolean report() throws IOException {
        boolean soon = false;
        for (int i = watched.size() - 1; i >= 0 && link.hasRoom(); i--) {
            ChannelState state = watched.get(i);
            try {
                ChannelState.News news = state.report();
                soon |= news == ChannelState.News.DUE_SOON;
                if (news == ChannelState.News.SETTLED) {
                    watched.remove(i).isWatched = false;
                }
            } catch (Lease.Lost | UncheckedIOException | InternalError e) {
                shut(state.channel, e);
            }
        }
        link.transmit();
        return soon;
    }
}
