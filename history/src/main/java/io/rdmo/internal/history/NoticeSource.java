package io.rdmo.internal.history;

import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EventFile;
import io.rdmo.internal.store.EventFile.Event;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.GapFile;
import io.rdmo.internal.store.Growth;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The pauses, restarts, grows and skipped damage that belong between a walk's groups, each given out once. */
final class NoticeSource {
    private final History history;
    private final Deque<Event> events = new ArrayDeque<>();
    private final Queue<Notice> skips = new PriorityQueue<>(Comparator.comparingLong(Notice::timeMillis));
    private long newestEvent;
    private boolean hasStopped;
    private boolean hasStarted;

    NoticeSource(History history) throws IOException {
        this.history = history;
        addSkips(null, history.target().gaps());
        for (String endpoint : history.target().endpointNames()) {
            addSkips(endpoint, history.target().endpoint(endpoint).gaps());
        }
    }

    /** Adds only the losses that skipped no requests. Skipped requests have their own place in the journal. */
    private void addSkips(@Nullable String endpoint, GapFile gaps) throws IOException {
        try {
            for (Gap skip : gaps.read()) {
                if (skip.resume() == 0) {
                    String whose = endpoint == null ? "" : "endpoint " + endpoint + ": ";
                    skips.add(Notice.of(LocatedGap.of(whose + skip.detail(), LocatedGap.NO_REGION), skip.timeMillis()));
                }
            }
        } catch (Damage | NoSuchFileException noRecord) {
            // Any loss that the gap file recorded also shows in the journal or in memory.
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

    /** Removes and returns the notices that came before the group with this position and time. */
    List<Notice> before(long position, long timeMillis) {
        List<Notice> due = List.of();
        while (!skips.isEmpty() && skips.element().timeMillis() <= timeMillis) {
            Notice skip = skips.remove();
            due = hasStarted || history.isComplete() ? with(due, skip) : due;
        }
        hasStarted = true;
        while (!events.isEmpty() && events.element().position() < position) {
            Notice notice = noticeOf(events.remove());
            due = notice == null ? due : with(due, notice);
        }
        return due;
    }

    private static List<Notice> with(List<Notice> notices, Notice more) {
        List<Notice> all = notices.isEmpty() ? new ArrayList<>() : notices;
        all.add(more);
        return all;
    }

    private @Nullable Notice noticeOf(Event event) {
        boolean followsStop = hasStopped;
        hasStopped = event.kind() == EventFile.Kind.STOP;
        String endpoint = event.subject().isEmpty() ? null : event.subject();
        String whose = endpoint == null ? "the target" : "endpoint " + endpoint;
        long time = event.timeMillis();
        return switch (event.kind()) {
            case START -> {
                String last = followsStop ? "the last had stopped" : "the last had died";
                yield event.number() == 1
                        ? null
                        : new Notice(
                                Notice.Kind.RESTART,
                                time,
                                null,
                                "worker " + event.subject() + " started; " + last,
                                null);
            }
            case HALT -> new Notice(Notice.Kind.HALT, time, null, "the target was halted: " + event.subject(), null);
            case PAUSE -> new Notice(Notice.Kind.PAUSE, time, endpoint, whose + " was paused", null);
            case RESUME -> new Notice(Notice.Kind.RESUME, time, endpoint, whose + " was resumed", null);
            case GROW ->
                Growth.of(event)
                        .map(grown ->
                                String.format(Locale.ROOT, "region %s grew to %,d bytes", grown.name(), grown.size()))
                        .map(detail -> new Notice(Notice.Kind.GROW, time, null, detail, null))
                        .orElse(null);
            case STOP, NEW_REGION -> null;
        };
    }
}
