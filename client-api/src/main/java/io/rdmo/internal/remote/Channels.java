package io.rdmo.internal.remote;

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

/** A connection's open endpoints, which take turns on its link. The {@link Uplink}'s lock guards it. */
final class Channels {
    /** No more is handed to a link that has this much unsent, so a busy endpoint delays another by little. */
    private static final int UNSENT_BYTES = 128 << 10;

    /** Oldest first, so that on a new link an endpoint's last writer lets go before its next one asks. */
    private final Set<Channel> all = new LinkedHashSet<>();

    private final Map<Long, Channel> byNumber = new HashMap<>();
    private final Queue<Channel> turns = new ArrayDeque<>();
    private final List<Channel> shut = new ArrayList<>();
    private long lastNumber;

    /** How many hold batches that the worker has not queued. */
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

    /** Gives it the number for another attempt to open. */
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

    /** Follows the loss of a link. */
    void restart() {
        shut.clear();
        turns.clear();
        for (Channel channel : all) {
            channel.hasTurn = false;
            channel.restart();
        }
    }
}
