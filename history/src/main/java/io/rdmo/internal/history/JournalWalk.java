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

/** Goes through a recording from its oldest group, and notices where an endpoint's sequences do not run on. */
final class JournalWalk {
    /** Where the groups so far have left an endpoint. */
    private static final class EndpointPosition {
        long sequence;
        long position;
        long volume;
        /** The position of the newest group that named it. */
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

    /** Goes on through the entry at that position, which {@link Recording#newest} gave, unless the witness ends it. */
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
     * A worker publishes a group before it journals another, unless a skip past damage or a power cut starts a new file.
     * Within a file, a later entry therefore shows that only the mark was lost.
     */
    private boolean wasAbandoned(Entry group, long end) throws IOException {
        if (group.published() || group.position() >= end) {
            return false;
        }
        Found next = recording.after(group.position(), end);
        return next == null || Position.file(next.position()) != Position.file(group.position());
    }

    /** The group moves no endpoint on, so its requests are met again when they run. */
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
     * Moves an endpoint's progress to where the groups so far have left it, if one from that position on has named it.
     * An older group says less than the endpoint's counters, and so does one whose requests a power cut has lost.
     */
    void update(Counters endpoint, long since, Progress progress) {
        EndpointPosition standing = endpoints.get(endpoint.id());
        if (standing != null && standing.group >= since && endpoint.hasSurvived(standing.sequence, standing.volume)) {
            progress.sequence = standing.sequence;
            progress.position = standing.position;
            progress.volume = standing.volume;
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
            EndpointPosition standing = endpoints.computeIfAbsent(after.endpoint(), _ -> new EndpointPosition());
            starts[i] = standing.position;
            standing.sequence = after.sequence();
            standing.position = after.position();
            standing.volume = after.volume();
            standing.group = group.position();
        }
        return new Bookmark(group.position(), starts);
    }

    private void follow(Run run, WalkListener listener) throws IOException {
        EndpointPosition standing = endpoints.get(run.endpoint());
        if (standing == null) {
            standing = new EndpointPosition();
            standing.sequence = recording.isComplete() ? 0 : run.firstSequence() - 1;
            endpoints.put(run.endpoint(), standing);
        }
        if (run.firstSequence() > standing.sequence + 1) {
            listener.lost(unrecorded(run.endpoint(), standing.sequence + 1, run.firstSequence() - 1));
        } else if (run.firstSequence() <= standing.sequence) {
            standing.position = 0;
            listener.lost(new LocatedGap(
                    recording.nameOf(run.endpoint()),
                    run.firstSequence(),
                    standing.sequence,
                    "the worker ran these sequences again, after damage or a power cut",
                    LocatedGap.ANY_REGION));
        }
        standing.sequence = run.firstSequence() + run.count() - 1;
    }

    /** Entries can be lost with nothing after them to show it. */
    private void checkEnd(WalkListener listener) throws IOException {
        if (hasCheckedEnd) {
            return;
        }
        hasCheckedEnd = true;
        for (Map.Entry<Long, Long> applied : recording.applied().entrySet()) {
            EndpointPosition standing = endpoints.get(applied.getKey());
            long last = standing != null ? standing.sequence : recording.isComplete() ? 0 : applied.getValue();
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
