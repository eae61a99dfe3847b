package io.rdmo.internal.history;

import io.rdmo.Status;
import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.GroupRecord.After;
import io.rdmo.internal.engine.GroupRecord.FirstUse;
import io.rdmo.internal.engine.GroupRecord.Run;
import io.rdmo.internal.engine.Rerun;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.ops.Conditions;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultSink;
import io.rdmo.internal.request.StatusCodes;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Runs one group again for a {@link WalkListener}, in steps of the size that the listener asks for. */
final class GroupRunner {
    /** The positions between which an endpoint's batches for the group start. */
    private record Span(long from, long to) {}

    private static final int CONDITION_FAILED = StatusCodes.codeOf(Status.CONDITION_FAILED);

    private final Recording recording;
    private final TracedMemory memory = new TracedMemory();
    private final Cache cache = new Cache(memory);
    private final Rerun rerun = new Rerun(cache);
    private final BatchCursor first = new BatchCursor();
    private final Map<Long, Span> spans = new HashMap<>();
    private ResultSink results = ResultSink.NONE;
    private IntPredicate regions = LocatedGap.NO_REGION;

    /** False once an applied request is lost, since later requests may use the words that it changed. */
    private boolean canPlace;

    GroupRunner(Recording recording) {
        this.recording = recording;
    }

    /** Runs a group that a walk has passed. */
    void runAgain(Bookmark bookmark, WalkListener listener) throws IOException {
        Entry group = recording.at(bookmark.position());
        if (listener.wants(group, bookmark)) {
            run(group, bookmark, listener);
        }
    }

    void run(Entry group, Bookmark bookmark, WalkListener listener) throws IOException {
        GroupRecord record = group.record();
        spans.clear();
        for (int i = 0; i < bookmark.starts().length; i++) {
            After after = record.endpoints().get(i);
            spans.put(after.endpoint(), new Span(bookmark.starts()[i], after.position()));
        }
        regions = record::uses;
        canPlace = true;
        memory.effects = listener;
        results = new ResultSink() {
            @Override
            public void applied(int slot, long sequence, long value) {
                listener.answered(value);
            }
        };
        cache.endGroupKeepingWords();
        rerun.start(record);
        for (FirstUse word : record.words()) {
            listener.found(word.generation(), word.offset(), word.value());
        }
        while (!rerun.isDone() && !listener.isOver()) {
            step(rerun.run(), listener);
        }
    }

    /** Runs the next requests, or reports that they are lost. */
    private void step(Run run, WalkListener listener) throws IOException {
        long sequence = rerun.sequence();
        Span span = Objects.requireNonNull(spans.get(run.endpoint()));
        BatchCursor cursor = recording.find(run.endpoint(), sequence, span.from, span.to);
        if (cursor == null || cursor.sequence() > sequence) {
            int lost =
                    (int) Math.min(rerun.remaining(), cursor == null ? Long.MAX_VALUE : cursor.sequence() - sequence);
            lose(run, sequence, sequence + lost - 1, recording.whyLost(run.endpoint()), listener);
            rerun.skip(lost);
            return;
        }
        int most = Math.min(listener.most(run.endpoint(), sequence), Math.min(cursor.remaining(), rerun.remaining()));
        if (most == 0) {
            return;
        }
        first.follow(cursor);
        cursor.sendResultsTo(results);
        boolean isApplied = run.status() == GroupRecord.APPLIED;
        if (isApplied && canPlace && !stageAndTrace(cursor, most)) {
            lose(run, sequence, sequence, "it does not run as the journal recorded it", listener);
        }
        if (canPlace && run.status() == CONDITION_FAILED && cursor.isConditional()) {
            retestCondition(cursor, listener);
        }
        if (!isApplied || !canPlace) {
            cursor.advance(most);
            rerun.skip(most);
        }
        listener.ran(run.endpoint(), first, (int) (cursor.sequence() - sequence), run.status(), !isApplied || canPlace);
    }

    private void retestCondition(BatchCursor cursor, WalkListener listener) {
        if (Conditions.test(cursor, cache) instanceof Refusal refusal) {
            refusal.wordValue().ifPresent(listener::answered);
        }
        cache.endGroupKeepingWords();
    }

    /** Writes the cache out after each step, so that the listener hears what just that step wrote. */
    private boolean stageAndTrace(BatchCursor cursor, int most) {
        boolean isStaged = rerun.stage(cursor, most);
        cache.writePayloads();
        cache.writeWords();
        cache.endGroupKeepingWords();
        return isStaged;
    }

    private void lose(Run run, long from, long to, String why, WalkListener listener) throws IOException {
        boolean isApplied = run.status() == GroupRecord.APPLIED;
        canPlace &= !isApplied;
        listener.lost(new LocatedGap(
                recording.nameOf(run.endpoint()), from, to, why, isApplied ? regions : LocatedGap.NO_REGION));
    }
}
