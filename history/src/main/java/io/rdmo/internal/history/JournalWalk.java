package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord.After;
import io.rdmo.internal.engine.GroupRecord.Run;
import io.rdmo.internal.journal.JournalReader.Break;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.journal.JournalReader.Found;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Walks a recording from its oldest group, and reports where an endpoint's sequences skip or repeat. */
final class JournalWalk {
    /** Where the groups so far have left an endpoint. */
    private static final class EndpointPosition {
        long sequence;
        long position;
        long volume;
        /** The position of the newest group that named the endpoint. */
        long group;
    }

    private final Recording recording;
    private final GroupRunner runner;
    private final Map<Long, EndpointPosition> endpoints = new HashMap<>();
    private long position;
    private boolean hasCheckedEnd;

    JournalWalk(Recording recording) {
        this.recording = recording;
        runner = new GroupRunner(recording);
    }

    /** Walks through the entry at {@code end}, a result of {@link Recording#newest}, unless the listener stops. */
    void to(long end, WalkListener listener) throws IOException {
        for (Found next; !listener.isOver() && (next = recording.after(position, end)) != null; ) {
            position = next.position();
            switch (next) {
                case Break(long _, String why) -> listener.lost(LocatedGap.of(why, LocatedGap.ANY_REGION));
                case Entry group when wasAbandoned(group, end) -> abandon(group, listener);
                case Entry group -> {
                    Bookmark bookmark = pass(group, listener);
                    if (listener.wants(group, bookmark)) {
                        runner.run(group, bookmark, listener);
                    }
                }
            }
        }
        if (!listener.isOver()) {
            checkEnd(listener);
        }
    }

    /**
     * A worker publishes a group before it journals another, unless a skip past damage or a power cut starts a new
     * file. Within a file, a later entry therefore shows that only the published mark was lost.
     */
    private boolean wasAbandoned(Entry group, long end) throws IOException {
        if (group.published() || group.position() >= end) {
            return false;
        }
        Found next = recording.after(group.position(), end);
        return next == null || Position.file(next.position()) != Position.file(group.position());
    }

    /** An abandoned group advances no endpoint, so the walk meets its requests again when they run. */
    private void abandon(Entry group, WalkListener listener) throws IOException {
        listener.abandoned(group);
        Map<Long, Long> firstSequences = new HashMap<>();
        group.record().runs().forEach(run -> firstSequences.putIfAbsent(run.endpoint(), run.firstSequence()));
        for (After after : group.record().endpoints()) {
            Long first = firstSequences.get(after.endpoint());
            if (first != null) {
                listener.lost(new LocatedGap(
                        recording.nameOf(after.endpoint()),
                        first,
                        after.sequence(),
                        "their group was abandoned unfinished, and memory may hold some of its writes",
                        group.record()::uses));
            }
        }
    }

    /**
     * Moves an endpoint's progress to where the walk has left it, if a group at or after {@code since} has named it.
     * The endpoint's counters overrule an older group, and a group whose requests were lost in a power cut.
     */
    void update(Counters endpoint, long since, Progress progress) {
        EndpointPosition reached = endpoints.get(endpoint.id());
        if (reached != null && reached.group >= since && endpoint.hasSurvived(reached.sequence, reached.volume)) {
            progress.sequence = reached.sequence;
            progress.position = reached.position;
            progress.volume = reached.volume;
        }
    }

    private Bookmark pass(Entry group, WalkListener listener) throws IOException {
        for (Run run : group.record().runs()) {
            follow(run, listener);
        }
        List<After> afters = group.record().endpoints();
        long[] starts = new long[afters.size()];
        for (int i = 0; i < starts.length; i++) {
            After after = afters.get(i);
            EndpointPosition reached = endpoints.computeIfAbsent(after.endpoint(), _ -> new EndpointPosition());
            starts[i] = reached.position;
            reached.sequence = after.sequence();
            reached.position = after.position();
            reached.volume = after.volume();
            reached.group = group.position();
        }
        return new Bookmark(group.position(), starts);
    }

    private void follow(Run run, WalkListener listener) throws IOException {
        EndpointPosition reached = endpoints.get(run.endpoint());
        if (reached == null) {
            reached = new EndpointPosition();
            reached.sequence = recording.isComplete() ? 0 : run.firstSequence() - 1;
            endpoints.put(run.endpoint(), reached);
        }
        if (run.firstSequence() > reached.sequence + 1) {
            listener.lost(unrecorded(run.endpoint(), reached.sequence + 1, run.firstSequence() - 1));
        } else if (run.firstSequence() <= reached.sequence) {
            reached.position = 0;
            listener.lost(new LocatedGap(
                    recording.nameOf(run.endpoint()),
                    run.firstSequence(),
                    reached.sequence,
                    "the worker ran these sequences again, after damage or a power cut",
                    LocatedGap.ANY_REGION));
        }
        reached.sequence = run.firstSequence() + run.count() - 1;
    }

    /** Finds lost entries at the journal's end, where no later entry reveals the loss. */
    private void checkEnd(WalkListener listener) throws IOException {
        if (hasCheckedEnd) {
            return;
        }
        hasCheckedEnd = true;
        for (Map.Entry<Long, Long> applied : recording.applied().entrySet()) {
            EndpointPosition reached = endpoints.get(applied.getKey());
            long last = reached != null ? reached.sequence : recording.isComplete() ? 0 : applied.getValue();
            if (last < applied.getValue()) {
                listener.lost(unrecorded(applied.getKey(), last + 1, applied.getValue()));
                endpoints.remove(applied.getKey());
            }
        }
    }

    private LocatedGap unrecorded(long endpoint, long first, long last) throws IOException {
        return new LocatedGap(
                recording.nameOf(endpoint), first, last, "the journal has lost their record", LocatedGap.ANY_REGION);
    }
}
