package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.memory.Memory;
import java.util.ArrayList;
import java.util.List;

/** The requests that are committed together, and the steps of their commit. One group is open at a time. */
final class Group {
    /** Small enough that a batch is still in the processor's cache when its payloads are copied. */
    static final int MAX_BYTES = 1 << 20;

    static final int MAX_RUNS = 4096;
    static final int MAX_ENDPOINTS = 1024;

    private enum Stage {
        STAGING,
        DELIVERING_PAYLOADS,
        DELIVERING_WORDS
    }

    private final Cache cache;
    private final Memory memory;
    private final Journal journal;
    private final GroupRecord.Writer record = new GroupRecord.Writer();
    private final List<Lane> lanes = new ArrayList<>();
    private Stage stage = Stage.STAGING;
    private long bytes;
    private boolean awaited;
    private boolean hasFlush;

    Group(Cache cache, Memory memory, Journal journal) {
        this.cache = cache;
        this.memory = memory;
        this.journal = journal;
    }

    void join(Lane lane) {
        if (!lane.inGroup) {
            lane.inGroup = true;
            lanes.add(lane);
        }
    }

    void addRun(Lane lane, long firstSequence, long count, int status) {
        if (count > 0) {
            record.addRun(lane.id, firstSequence, Math.toIntExact(count), status);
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
        awaited = true;
        hasFlush = true;
    }

    boolean isAwaited() {
        return awaited;
    }

    boolean isFull() {
        return cache.isFull() || bytes >= MAX_BYTES || record.runs() >= MAX_RUNS || lanes.size() >= MAX_ENDPOINTS;
    }

    boolean isEmpty() {
        return lanes.isEmpty();
    }

    boolean isCommitting() {
        return stage != Stage.STAGING;
    }

    /** Starts the commit. The journal comes first, or recovery could choose another order than memory has seen. */
    void commit() {
        if (isEmpty()) {
            end();
            return;
        }
        record.appendTo(journal, cache, lanes);
        deliver();
    }

    /** Starts to write a group that the journal already holds. */
    void deliver() {
        cache.writePayloads();
        stage = Stage.DELIVERING_PAYLOADS;
        advance();
    }

    /** Takes each step whose writes have been delivered, and returns whether there was one. */
    boolean advance() {
        Stage before = stage;
        if (stage == Stage.DELIVERING_PAYLOADS && memory.isDelivered()) {
            cache.writeWords();
            stage = Stage.DELIVERING_WORDS;
        }
        if (stage == Stage.DELIVERING_WORDS && memory.isDelivered()) {
            journal.markPublished();
            for (int i = 0; i < lanes.size(); i++) {
                lanes.get(i).settle();
            }
            end();
        }
        return stage != before;
    }

    private void end() {
        cache.endGroup(hasFlush);
        lanes.clear();
        stage = Stage.STAGING;
        bytes = 0;
        awaited = false;
        hasFlush = false;
    }
}
