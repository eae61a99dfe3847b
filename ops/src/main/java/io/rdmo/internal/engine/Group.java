package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.request.StatusCodes;
import java.util.ArrayList;
import java.util.List;

/**
 * The requests that are committed together, and the steps of their commit. One group is open at a time. The steps in
 * brackets are taken only against power loss.
 *
 * <pre>
 * [force heads and results]  journal  [force journal and batches]  early values  [force]  payloads  [force]
 * words  [force]  mark published  [force]  settle  [force]
 * </pre>
 *
 * A <em>deferred</em> group forces its journal and batches, and leaves the other forces to {@link DeferredForces}. Only
 * its rings cannot wait, since their readers open nothing but the ring's file. A ring's records are forced before its
 * tail is stored, so that no tail reaches the disk without them, and then its header, so that they can be read.
 */
final class Group implements AutoCloseable {
    /** Small enough that a batch is still in the processor's cache when its payloads are copied. */
    static final int MAX_BYTES = 1 << 20;

    /** Large enough that the disk spends its time on bytes, and not on a commit's forces. */
    static final int MAX_FORCED_BYTES = 16 << 20;

    /** Large enough to keep several large transfers to another host in flight, and to share the round trips. */
    static final int MAX_REMOTE_BYTES = 8 << 20;

    static final int MAX_RUNS = 4096;
    static final int MAX_ENDPOINTS = 1024;
    /** With no more results than this, a group is taken to be awaited. More look like a stream that can be paced. */
    private static final int FEW_RESULTS = 2;

    private enum Stage {
        STAGING,
        FORCING_HEADS,
        DELIVERING_EARLY_VALUES,
        FORCING_EARLY_VALUES,
        DELIVERING_PAYLOADS,
        FORCING_PAYLOADS,
        DELIVERING_WORDS,
        FORCING_WORDS
    }

    private enum Mode {
        UNFORCED,
        /** Each step is forced before the next. */
        FORCED,
        DEFERRED,
        /** Written again after power loss, and neither marked nor settled. */
        REWRITTEN
    }

    private final Cache cache;
    private final Memory memory;
    private final Journal journal;
    private final Meter meter;
    private final boolean forced;
    private final int maxBytes;
    private final GroupRecord.Writer record = new GroupRecord.Writer();
    private final List<Lane> lanes = new ArrayList<>();
    private final DeferredForces deferred;
    private final Runnable forceBatches = this::forceBatches;
    private Stage stage = Stage.STAGING;
    private Mode mode = Mode.UNFORCED;
    private long bytes;
    private boolean awaited;
    private int flushes;
    private long results;
    private boolean isRepeat;
    private boolean isMarked;

    /** Whether the forces of the latest group could be deferred. */
    private boolean canDefer = true;

    /** How many calls of {@link #trimIfIdle} have followed the last group. */
    private long idleCalls;

    private long lastUnhurriedBytes;
    private boolean wasFull;

    Group(Cache cache, Memory memory, Journal journal, Durability durability, Meter meter) {
        this.cache = cache;
        this.memory = memory;
        this.journal = journal;
        this.meter = meter;
        deferred = new DeferredForces(cache, memory, journal);
        forced = durability == Durability.POWER_LOSS;
        maxBytes = forced ? MAX_FORCED_BYTES : MAX_BYTES;
    }

    void join(Lane lane) {
        if (!lane.inGroup) {
            lane.joinGroup();
            lanes.add(lane);
        }
    }

    void addRun(Lane lane, long firstSequence, long count, int status) {
        if (count > 0) {
            record.addRun(lane.id, firstSequence, Math.toIntExact(count), status);
            count(count, status);
        }
    }

    void count(long requests, int status) {
        if (status == GroupRecord.APPLIED) {
            meter.applies(requests);
        } else {
            meter.refuses(requests, StatusCodes.statusOf(status));
        }
    }

    void addBytes(long more) {
        bytes += more;
    }

    /** Notes that some endpoint can go no further until this group is committed. */
    void hurry() {
        awaited = true;
    }

    void addFlush() {
        awaited |= hurriesForFlush();
        flushes++;
    }

    int flushes() {
        return flushes;
    }

    void addResults(long more) {
        results += more;
    }

    boolean hasFewResults() {
        return results <= FEW_RESULTS;
    }

    /** Whether a flush ends the group early. A forced commit's cost is nearly fixed, so it takes all that is ready. */
    boolean hurriesForFlush() {
        return !forced;
    }

    boolean isForced() {
        return forced;
    }

    boolean isAwaited() {
        return awaited;
    }

    long lastUnhurriedBytes() {
        return lastUnhurriedBytes;
    }

    boolean wasFull() {
        return wasFull;
    }

    boolean isFull() {
        boolean hasAllBytes = bytes >= maxBytes && (bytes >= MAX_REMOTE_BYTES || memory.isOrdered());
        return cache.isFull() || hasAllBytes || record.runs() >= MAX_RUNS || lanes.size() >= MAX_ENDPOINTS;
    }

    boolean isEmpty() {
        return lanes.isEmpty();
    }

    boolean isCommitting() {
        return stage != Stage.STAGING;
    }

    /** Starts the commit. The journal is written first, so that recovery repeats the order that memory saw. */
    void commit() {
        wasFull = isFull();
        if (isEmpty()) {
            end();
            return;
        }
        meter.commitBegins();
        // If deferrable and other groups alternate, a sync point for each would cost more than deferring saves.
        boolean couldDeferLast = canDefer;
        canDefer = forced && deferred.canTakeGroup();
        mode = canDefer && couldDeferLast ? Mode.DEFERRED : plainMode();
        // Recovery overwrites ring space that the journalled head released, so that head must survive power loss.
        stage = forced && cache.forceHeads() ? Stage.FORCING_HEADS : writeJournal();
        advance();
    }

    private Mode plainMode() {
        return forced ? Mode.FORCED : Mode.UNFORCED;
    }

    private Stage writeJournal() {
        int length = record.finish(cache, lanes, mode == Mode.DEFERRED);
        // A forced group starts with a sync point, so only deferred groups, which are safe to rerun, are ever redone.
        if (mode == Mode.FORCED || (mode == Mode.DEFERRED && journal.needsSyncPoint(length))) {
            deferred.force();
        }
        // Recovery gives no results, so they must be on disk before the record can be.
        for (int i = 0; forced && i < lanes.size(); i++) {
            if (lanes.get(i).hasResults) {
                lanes.get(i).queue.forceResults();
            }
        }
        journal.append(record.bytes(), length);
        if (mode == Mode.DEFERRED) {
            journal.markDeferred();
            deferred.takeGroup(lanes);
        }
        forceRecord();
        return deliver(false);
    }

    /** Starts to commit a group that the journal already holds. The previous worker may have died before any force. */
    void recommit(boolean isPublished) {
        meter.commitBegins();
        mode = plainMode();
        isMarked = isPublished;
        forceRecord();
        stage = deliver(true);
        advance();
    }

    /** Starts to rewrite a group older than the journal's last. Its endpoints stay joined, and settle with the last. */
    void rewrite() {
        mode = Mode.REWRITTEN;
        stage = deliver(true);
        advance();
    }

    /** Ends the journal's last group, which is wholly in memory. */
    void resettle() {
        mode = plainMode();
        settle();
    }

    private void forceRecord() {
        if (forced) {
            journal.forceAlongWith(forceBatches);
        }
    }

    private void forceBatches() {
        for (int i = 0; i < lanes.size(); i++) {
            lanes.get(i).queue.forceBatches();
        }
    }

    /** Leaves the staged group's regions, and its endpoints' progress, to the next sync point. */
    void deferForces() {
        deferred.takeGroup(lanes);
    }

    /** Forces all that deferred groups have written. Call it between groups. */
    void makeSyncPoint() {
        deferred.force();
    }

    private Stage deliver(boolean repeat) {
        isRepeat = repeat;
        return cache.writeEarlyValues() ? Stage.DELIVERING_EARLY_VALUES : writePayloads();
    }

    private Stage writePayloads() {
        if (isRepeat) {
            cache.rewritePayloads();
        } else {
            cache.writePayloads();
        }
        return Stage.DELIVERING_PAYLOADS;
    }

    /** Takes each commit step whose preceding transfers are delivered, and returns whether any step was taken. */
    boolean advance() {
        boolean advanced = false;
        while (stage != Stage.STAGING && memory.isDelivered()) {
            advanced = true;
            if (stage == Stage.FORCING_HEADS) {
                stage = writeJournal();
            } else if (mode == Mode.FORCED && stage == Stage.DELIVERING_EARLY_VALUES) {
                cache.forceEarlyValues();
                stage = Stage.FORCING_EARLY_VALUES;
            } else if (stage == Stage.DELIVERING_EARLY_VALUES || stage == Stage.FORCING_EARLY_VALUES) {
                stage = writePayloads();
            } else if (stage == Stage.DELIVERING_PAYLOADS && cache.writeMorePayloads()) {
                stage = Stage.DELIVERING_PAYLOADS;
            } else if (mode == Mode.FORCED && stage == Stage.DELIVERING_PAYLOADS) {
                cache.forcePayloads();
                stage = Stage.FORCING_PAYLOADS;
            } else if (mode == Mode.DEFERRED && stage == Stage.DELIVERING_PAYLOADS) {
                // No claim is forced first: only a watcher behind the head needs it, and that waits for the redo.
                cache.forceRecords();
                stage = Stage.FORCING_PAYLOADS;
            } else if (stage == Stage.DELIVERING_PAYLOADS || stage == Stage.FORCING_PAYLOADS) {
                cache.writeWords();
                stage = Stage.DELIVERING_WORDS;
            } else if (mode == Mode.FORCED && stage == Stage.DELIVERING_WORDS) {
                cache.forceWords();
                stage = Stage.FORCING_WORDS;
            } else if (mode == Mode.DEFERRED && stage == Stage.DELIVERING_WORDS) {
                cache.forceTails();
                stage = Stage.FORCING_WORDS;
            } else if (mode == Mode.REWRITTEN) {
                cache.endGroup(true);
                stage = Stage.STAGING;
            } else {
                if (!isMarked) {
                    journal.markPublished();
                }
                settle();
            }
        }
        return advanced;
    }

    /** Ends a group that is marked published, by storing its endpoints' progress. */
    private void settle() {
        if (mode == Mode.FORCED) {
            // A flush's answer lets the owner rewrite a word, and rerunning the group would undo that write.
            journal.force();
        }
        idleCalls = 0;
        for (int i = 0; i < lanes.size(); i++) {
            lanes.get(i).settle();
        }
        // Recovery reads only the last record, so a forced group's progress must be on disk before the next record.
        for (int i = 0; mode == Mode.FORCED && i < lanes.size(); i++) {
            lanes.get(i).queue.forceProgress();
        }
        if (isCommitting()) {
            meter.commitEnds(cache.usedWords().size() - cache.misses(), cache.misses());
        }
        end();
    }

    private void end() {
        if (awaited || flushes > 0) {
            lastUnhurriedBytes = 0;
        } else if (results > 0) {
            // Results will be awaited, so a stream of them counts as the lightest of streams.
            lastUnhurriedBytes = hasFewResults() ? 0 : 1;
        } else {
            lastUnhurriedBytes = bytes;
        }
        results = 0;
        cache.endGroup(flushes > 0);
        lanes.clear();
        stage = Stage.STAGING;
        bytes = 0;
        awaited = false;
        flushes = 0;
        isMarked = false;
    }

    /** Frees the memory that large groups needed, once no group was committed between two calls. */
    void trimIfIdle() {
        if (++idleCalls == 2) {
            record.trim();
            cache.trim();
        }
    }

    @Override
    public void close() {
        record.close();
        cache.close();
    }
}
