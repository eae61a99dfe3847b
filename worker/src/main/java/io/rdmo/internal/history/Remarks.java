package io.rdmo.internal.history;

import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Events;
import io.rdmo.internal.store.Events.Event;
import io.rdmo.internal.store.Gaps;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The pauses, restarts and skipped damage that belong between a walk's groups, each given out once. */
final class Remarks {
    private final History history;
    private final Deque<Event> events = new ArrayDeque<>();
    private final Queue<Remark> skips = new PriorityQueue<>(Comparator.comparingLong(Remark::timeMillis));
    private long newestEvent;
    private boolean hasStopped;
    private boolean hasStarted;

    Remarks(History history) throws IOException {
        this.history = history;
        addSkips(null, history.target().gaps());
        for (String endpoint : history.target().endpointNames()) {
            addSkips(endpoint, history.target().endpoint(endpoint).gaps());
        }
    }

    /** Requests that were skipped have their own place in the journal, and these are the other losses. */
    private void addSkips(@Nullable String endpoint, Gaps gaps) throws IOException {
        try {
            for (Gap skip : gaps.read()) {
                if (skip.resume() == 0) {
                    String whose = endpoint == null ? "" : "endpoint " + endpoint + ": ";
                    skips.add(Remark.of(LocatedGap.of(whose + skip.detail(), LocatedGap.NO_REGION), skip.timeMillis()));
                }
            }
        } catch (Damage | NoSuchFileException noRecord) {
            // Any loss that it told of also shows in the journal or in memory.
        }
    }

    /** Reads the events that have been added. */
    void refresh() throws IOException {
        for (Event event : history.events()) {
            if (event.number() > newestEvent) {
                events.add(event);
                newestEvent = event.number();
            }
        }
    }

    /** Those not yet given out that came before a group. */
    List<Remark> before(long position, long timeMillis) {
        List<Remark> due = List.of();
        while (!skips.isEmpty() && skips.element().timeMillis() <= timeMillis) {
            Remark skip = skips.remove();
            due = hasStarted || history.isComplete() ? with(due, skip) : due;
        }
        hasStarted = true;
        while (!events.isEmpty() && events.element().position() < position) {
            Remark remark = remarkOf(events.remove());
            due = remark == null ? due : with(due, remark);
        }
        return due;
    }

    private static List<Remark> with(List<Remark> remarks, Remark more) {
        List<Remark> all = remarks.isEmpty() ? new ArrayList<>() : remarks;
        all.add(more);
        return all;
    }

    private @Nullable Remark remarkOf(Event event) {
        boolean followsStop = hasStopped;
        hasStopped = event.kind() == Events.Kind.STOP;
        String endpoint = event.subject().isEmpty() ? null : event.subject();
        String whose = endpoint == null ? "the target" : "endpoint " + endpoint;
        long time = event.timeMillis();
        return switch (event.kind()) {
            case START -> {
                String last = followsStop ? "the last had stopped" : "the last had died";
                yield event.number() == 1
                        ? null
                        : new Remark(
                                Remark.Kind.RESTART,
                                time,
                                null,
                                "worker " + event.subject() + " started; " + last,
                                null);
            }
            case HALT -> new Remark(Remark.Kind.HALT, time, null, "the target was halted: " + event.subject(), null);
            case PAUSE -> new Remark(Remark.Kind.PAUSE, time, endpoint, whose + " was paused", null);
            case RESUME -> new Remark(Remark.Kind.RESUME, time, endpoint, whose + " was resumed", null);
            case STOP, NEW_REGION -> null;
        };
    }
}
