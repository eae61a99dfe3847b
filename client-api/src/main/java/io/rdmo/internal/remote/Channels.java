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
import org.jspecify.annotations.Nullable;

/**
 * A connection's open endpoints, which take turns on its link. Only the link's owner feeds, hears and restarts them.
 * This object's monitor guards its collections, and is never held while a {@link Channel}'s is taken.
 */
final class Channels {
    /** Oldest first, so that on a new link an endpoint's old writer closes before its new writer opens. */
    private final Set<Channel> all = new LinkedHashSet<>();

    private final Map<Long, Channel> byNumber = new HashMap<>();
    private final Queue<Channel> turns = new ArrayDeque<>();
    private final List<Channel> shut = new ArrayList<>();
    private long lastNumber;

    /** How many channels hold batches that the worker has not queued. */
    private int holding;

    private int calls;

    synchronized boolean isEmpty() {
        return all.isEmpty();
    }

    /** Whether the link needs driving more often than for its heartbeats. */
    synchronized boolean isBusy() {
        return holding > 0 || !turns.isEmpty();
    }

    /** A number that changes whenever a writer adds a batch. */
    synchronized int calls() {
        return calls;
    }

    synchronized void holdsMore(Channel channel, boolean isFirst) {
        holding += isFirst ? 1 : 0;
        calls++;
        wantsTurn(channel);
    }

    synchronized void holdsNoMore() {
        holding--;
    }

    synchronized void add(Channel channel) {
        all.add(channel);
        wantsTurn(channel);
    }

    synchronized void remove(Channel channel) {
        all.remove(channel);
        byNumber.remove(channel.number);
        turns.remove(channel);
        shut.remove(channel);
    }

    synchronized void wantsTurn(Channel channel) {
        if (!channel.hasTurn) {
            channel.hasTurn = true;
            turns.add(channel);
        }
    }

    /** Gives the channel a new number, for another attempt to open. */
    synchronized void renumber(Channel channel) {
        byNumber.remove(channel.number);
        channel.number = ++lastNumber;
        byNumber.put(channel.number, channel);
    }

    synchronized void retryLater(Channel channel) {
        shut.add(channel);
    }

    synchronized void retry() {
        for (int i = shut.size() - 1; i >= 0; i--) {
            if (shut.get(i).isDueToRetry()) {
                wantsTurn(shut.remove(i));
            }
        }
    }

    /** A link without room is given no more frames, so a busy endpoint barely delays the others. */
    void feed(Link link) throws IOException {
        for (Channel channel; hasRoom(link) && (channel = nextTurn()) != null; ) {
            if (channel.sendOne(link)) {
                wantsTurn(channel);
            }
        }
    }

    private static boolean hasRoom(Link link) throws IOException {
        if (!link.hasRoom()) {
            link.transmit();
        }
        return link.hasRoom();
    }

    private synchronized @Nullable Channel nextTurn() {
        Channel channel = turns.poll();
        if (channel != null) {
            channel.hasTurn = false;
        }
        return channel;
    }

    void hear(Frame frame) throws IOException {
        Channel channel = find(frame.channel());
        if (channel != null) {
            channel.hear(frame);
        }
    }

    private synchronized @Nullable Channel find(long number) {
        return byNumber.get(number);
    }

    /** Called when the link is lost. */
    void restart() {
        forgetTurns().forEach(Channel::restart);
    }

    private synchronized List<Channel> forgetTurns() {
        shut.clear();
        turns.clear();
        all.forEach(channel -> channel.hasTurn = false);
        return List.copyOf(all);
    }
}
