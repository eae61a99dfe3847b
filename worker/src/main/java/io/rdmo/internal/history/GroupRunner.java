package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.GroupRecord.After;
import io.rdmo.internal.engine.GroupRecord.FirstUse;
import io.rdmo.internal.engine.GroupRecord.Run;
import io.rdmo.internal.engine.Rerun;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.worker.JournalReader.Entry;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Runs one group for a witness, in steps of the size that it asks for. */
final class GroupRunner {
    /** The positions between which an endpoint's batches for the group start. */
    private record Span(long from, long to) {}

    private final Recording recording;
    private final Rerun rerun = new Rerun();
    private final Request first = new Request();
    private final Map<Long, Span> spans = new HashMap<>();
    private IntPredicate regions = LocatedGap.NO_REGION;

    /** False once an applied request is lost, since those after it may use the words that it moved. */
    private boolean canPlace;

    GroupRunner(Recording recording) {
        this.recording = recording;
    }

    /** Runs a group that a walk has passed. */
    void runAgain(Bookmark bookmark, Witness witness) throws IOException {
        Entry group = recording.at(bookmark.position());
        if (witness.wants(group, bookmark)) {
            run(group, bookmark, witness);
        }
    }

    void run(Entry group, Bookmark bookmark, Witness witness) throws IOException {
        GroupRecord record = group.record();
        spans.clear();
        for (int i = 0; i < bookmark.starts().length; i++) {
            After after = record.endpoints().get(i);
            spans.put(after.endpoint(), new Span(bookmark.starts()[i], after.position()));
        }
        regions = record::uses;
        canPlace = true;
        rerun.start(record, witness);
        for (FirstUse word : record.words()) {
            witness.found(word.generation(), word.offset(), word.value());
        }
        for (Run run : record.runs()) {
            run(run, Objects.requireNonNull(spans.get(run.endpoint())), witness);
        }
    }

    private void run(Run run, Span span, Witness witness) throws IOException {
        long end = run.firstSequence() + run.count();
        for (long sequence = run.firstSequence(); sequence < end && !witness.isOver(); ) {
            Request cursor = recording.find(run.endpoint(), sequence, span.from, span.to);
            long found = cursor == null ? end : Math.min(cursor.sequence(), end);
            if (found > sequence) {
                lose(run, sequence, found - 1, recording.whyLost(run.endpoint()), witness);
            }
            for (sequence = found; cursor != null && sequence < end && !cursor.isDone(); sequence = cursor.sequence()) {
                if (witness.isOver()) {
                    return;
                }
                int most = witness.most(run.endpoint(), sequence);
                step(run, cursor, (int) Math.min(Math.min(most, cursor.remaining()), end - sequence), witness);
            }
        }
    }

    private void step(Run run, Request cursor, int most, Witness witness) throws IOException {
        first.follow(cursor);
        boolean isApplied = run.status() == GroupRecord.APPLIED;
        if (isApplied && canPlace && !rerun.step(cursor, most)) {
            lose(run, first.sequence(), first.sequence(), "it does not run as the journal recorded it", witness);
        }
        if (!isApplied || !canPlace) {
            cursor.advance(most);
        }
        int count = (int) (cursor.sequence() - first.sequence());
        witness.ran(run.endpoint(), first, count, run.status(), !isApplied || canPlace);
    }

    private void lose(Run run, long from, long to, String why, Witness witness) throws IOException {
        boolean isApplied = run.status() == GroupRecord.APPLIED;
        canPlace &= !isApplied;
        witness.lost(new LocatedGap(recording.nameOf(run.endpoint()), from, to, why, isApplied ? regions : LocatedGap.NO_REGION));
    }
}
