package io.rdmo.internal.remote;

import java.util.concurrent.ConcurrentLinkedQueue;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** A connection's open endpoints, which take turns on its link. Guarded by the {@link Uplink}'s lock. */
final class Channels {
    /** A link with this many unsent bytes is given no more frames, so a busy endpoint barely delays the others. */
    private static final int UNSENT_BYTES = 128 << 10;

    /** Oldest first, so that on a new link an endpoint's old writer closes before its new writer opens. */
    private final Set<Channel> all = new LinkedHashSet<>();

    private final Map<Long, Channel> byNumber = new HashMap<>();
    private final Queue<Channel> turns = new ArrayDeque<>();
    private final List<Channel> shut = new ArrayList<>();
    private final Queue<Channel> wantingTurns = new ConcurrentLinkedQueue<>();
    private long lastNumber;

    /** How many channels hold batches that the worker has not queued. */
    private int holding;

    boolean isEmpty() {
        return all.isEmpty();
    }

    /** Whether the link needs driving more often than for its heartbeats. */
    boolean isBusy() {
        return holding > 0 || !turns.isEmpty();
    }

    void countHolding(int change) {
        holding += change;
    }

    void add(Channel channel) {
        all.add(channel);
        wantsTurn(channel);
    }

    void remove(Channel channel) {
        all.remove(channel);
        byNumber.remove(channel.number);
        turns.remove(channel);
        shut.remove(channel);
    }

    void wantsTurn(Channel channel) {
        if (!channel.hasTurn) {
            channel.hasTurn = true;
            turns.add(channel);
        }
    }

    /** Gives the channel a turn when the link is next driven. Any thread may call this method without the lock. */
    void wantsTurnSoon(Channel channel) {
        wantingTurns.add(channel);
    }

    /** Gives the channel a new number, for another attempt to open. */
    void renumber(Channel channel) {
        byNumber.remove(channel.number);
        channel.number = ++lastNumber;
        byNumber.put(channel.number, channel);
    }

    void retryLater(Channel channel) {
        shut.add(channel);
    }

    void retry() {
        for (int i = shut.size() - 1; i >= 0; i--) {
            if (shut.get(i).isDueToRetry()) {
                wantsTurn(shut.remove(i));
            }
        }
    }

    void feed(Link link) {
        for (Channel channel = wantingTurns.poll(); channel != null; channel = wantingTurns.poll()) {
            wantsTurn(channel);
        }
        while (link.unsentBytes() < UNSENT_BYTES && !turns.isEmpty()) {
            Channel channel = turns.remove();
            channel.hasTurn = false;
            if (channel.sendOne(link)) {
                wantsTurn(channel);
            }
        }
    }

    void hear(Frame frame) throws IOException {
        Channel channel = byNumber.get(frame.channel());
        if (channel != null) {
            channel.hear(frame);
        }
    }

    /** Called when the link is lost. */
    void restart() {
        shut.clear();
        turns.clear();
        for (Channel channel : all) {
            channel.hasTurn = false;
            channel.restart();
        }
    }
}
