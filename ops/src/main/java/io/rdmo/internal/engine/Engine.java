package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.request.Progress;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies the requests of one target's endpoints to its memory, a group at a time. One thread drives the engine:
 * {@link #add} every stored endpoint, {@link #recover}, then {@link #work} in a loop. Change the engine only while it
 * {@link #isAtRest}. After an exception, close the engine; a new engine recovers from the journal.
 */
public final class Engine implements AutoCloseable {
    private final Memory memory;
    private final Journal journal;
    private final Meter meter;
    private final Cache cache;
    private final Group group;
    private final List<Lane> lanes = new ArrayList<>();
    private final Map<Long, Lane> lanesById = new HashMap<>();
    private final Queue<Lane> crowdedOut = new ArrayDeque<>();
    private final RingWaitQueue ringWaiters = new RingWaitQueue();
    private final Consumer<Lane> turn = this::giveTurn;
    private Regions regions;
    private boolean cacheIsCurrent;
    private boolean paused;
    private int nextLane;
    private @Nullable Recovery recovery;

    public Engine(Memory memory, Journal journal, Regions regions, Durability durability, Meter meter) {
        this.memory = memory;
        this.journal = journal;
        this.regions = regions;
        this.meter = meter;
        cache = new Cache(memory);
        group = new Group(cache, memory, journal, durability, meter);
    }

    /**
     * Finishes the journal's last group: at once if memory has the group, or else in the next calls of {@link #work}.
     * Power loss can leave an unforced journal behind the stored progress; no endpoint is then moved back. If power
     * loss may have erased the writes of deferred groups, {@code work} reruns them all and makes a sync point.
     *
     * @throws IllegalArgumentException if the last record cannot be parsed
     */
    public void recover() {
        Journal.Last last = journal.last();
        if (last == null) {
            return;
        }
        List<MemorySegment> toRedo = journal.recordsToRedo();
        if (!toRedo.isEmpty()) {
            recovery = new Recovery(last, toRedo, lanesById, cache, group);
            return;
        }
        GroupRecord record = GroupRecord.read(last.record());
        boolean outrun = record.endpoints().stream().anyMatch(this::isOutrun);
        if (!last.published()) {
            if (!outrun && record.runs().stream().noneMatch(this::isSettled)) {
                recovery = new Recovery(last, toRedo, lanesById, cache, group);
                record.runs().forEach(run -> group.count(run.count(), run.status()));
                return;
            }
            // Progress is stored only after the published mark, so the mark was written and then lost.
            journal.markPublished();
        }
        if (outrun) {
            return;
        }
        for (GroupRecord.After after : record.endpoints()) {
            Lane lane = lanesById.get(after.endpoint());
            if (lane != null) {
                after.restore(lane.progress);
                group.join(lane);
            }
        }
        group.resettle();
    }

    private boolean isOutrun(GroupRecord.After after) {
        Lane lane = lanesById.get(after.endpoint());
        return lane != null && (lane.progress.sequence > after.sequence() || lane.progress.volume > after.volume());
    }

    private boolean isSettled(GroupRecord.Run run) {
        Lane lane = lanesById.get(run.endpoint());
        return lane != null && lane.progress.sequence >= run.firstSequence();
    }

    /** Works on at most one group without waiting, and returns whether there was anything to do. */
    public boolean work() {
        return work(CommitDelay.NONE);
    }

    /** Like {@link #work()}, but a group that answers a flush and has room for more may wait in {@code delay}. */
    public boolean work(CommitDelay delay) {
        boolean arrived = memory.poll();
        if (group.isCommitting()) {
            return group.advance() || arrived;
        }
        if (recovery != null) {
            // Recovery finishes even when paused: the pause was never confirmed, because the group was still open.
            if (!recovery.isDone()) {
                return recovery.advance() || arrived;
            }
            group.makeSyncPoint();
            recovery = null;
            return true;
        }
        if (paused) {
            return arrived;
        }
        if (!cacheIsCurrent) {
            cache.reset(regions.live());
            cacheIsCurrent = true;
            ringWaiters.look();
        }
        stage();
        while (group.flushes() > 0 && !group.isFull() && !group.isAwaited() && delay.awaitMore(group.flushes())) {
            giveRounds();
        }
        // A miss can fill the cache and stage nothing, and then some endpoints have not had their turn.
        boolean staged = !group.isEmpty() || group.isFull();
        group.commit();
        return staged || arrived || ringWaiters.isLooking();
    }

    /** Gives the endpoints turns until the group is full, an endpoint waits for the commit, or none has more. */
    private void stage() {
        // No staged write can block a group's first turn, so a crowded-out lane gets it. Rotation might never do so.
        Lane first = crowdedOut.poll();
        if (first != null) {
            first.owedFirstTurn = false;
            giveTurn(first);
        }
        ringWaiters.giveTurns(turn);
        giveRounds();
    }

    private void giveRounds() {
        boolean more = !group.isFull();
        while (more) {
            more = false;
            // Each round starts one lane later, so that other lanes' staged writes do not always block the same lanes.
            int index = nextLane < lanes.size() ? nextLane : 0;
            nextLane = index + 1;
            for (int turns = lanes.size(); turns > 0; turns--) {
                Lane lane = lanes.get(index);
                index = index + 1 < lanes.size() ? index + 1 : 0;
                more |= giveTurn(lane);
                if (group.isFull()) {
                    nextLane = index;
                    return;
                }
            }
            more &= !group.isAwaited();
        }
    }

    /** Returns whether the lane has more to stage. */
    private boolean giveTurn(Lane lane) {
        Lane.Turn end = lane.paused || lane.parked ? Lane.Turn.DONE : lane.takeTurn(group, cache, regions);
        ringWaiters.admit(lane);
        if (end == Lane.Turn.CROWDED_OUT && !lane.owedFirstTurn) {
            lane.owedFirstTurn = true;
            crowdedOut.add(lane);
        }
        return end == Lane.Turn.HAS_MORE;
    }

    /** Whether an endpoint waits for room in a ring. Only {@link #lookForRoom} can end such a wait. */
    public boolean waitsForRoom() {
        return !ringWaiters.isEmpty();
    }

    /** The size of the smallest ring that an endpoint has found full at the last look, or 0. */
    public long smallestFullRingBytes() {
        return ringWaiters.smallestRingBytes(cache);
    }

    /** Makes the next group read the heads of the full rings again. The engine need not be at rest. */
    public void lookForRoom() {
        ringWaiters.look();
    }

    /** The size of the last group, or 0 if a flush, a fence or a caller of a result was waiting for it. */
    public long lastUnhurriedBytes() {
        return group.lastUnhurriedBytes();
    }

    /** Whether the last group ended because it was full. */
    public boolean wasLastGroupFull() {
        return group.wasFull();
    }

    /** Whether all staged requests are in memory and answered, and nothing is written before the next {@link #work}. */
    public boolean isAtRest() {
        return !group.isCommitting() && recovery == null;
    }

    /**
     * Forces the regions and the progress that deferred groups have left unforced. Recovery never reruns those groups
     * afterwards, so their batches may expire, and an owner may safely overwrite what the groups wrote.
     */
    public void makeSyncPoint() {
        requireRest();
        group.makeSyncPoint();
    }

    /** Starts to serve an endpoint from its stored progress, which the engine then owns. */
    public void add(EndpointQueue queue, Progress progress) {
        requireRest();
        Lane lane = new Lane(queue, progress, meter);
        if (lanesById.putIfAbsent(lane.id, lane) != null) {
            throw new IllegalArgumentException("endpoint number " + lane.id + " is served already");
        }
        lanes.add(lane);
    }

    public void remove(long endpoint) {
        Lane lane = lane(endpoint);
        makeSyncPoint();
        lane.setStall(null);
        lanes.remove(lane);
        crowdedOut.remove(lane);
        ringWaiters.remove(lane);
        lanesById.remove(endpoint);
        cacheIsCurrent = false;
    }

    /** Pauses or resumes the target. A pause drops cached words and makes a sync point: any word may be rewritten. */
    public void setPaused(boolean pause) {
        requireRest();
        if (pause && !paused) {
            makeSyncPoint();
        }
        cacheIsCurrent &= paused == pause;
        paused = pause;
        if (pause) {
            lanes.forEach(lane -> lane.setStall(null));
        }
    }

    /** Pauses or resumes one endpoint. A pause drops all cached words and makes a sync point. */
    public void setPaused(long endpoint, boolean pause) {
        Lane lane = lane(endpoint);
        if (pause && !lane.paused) {
            makeSyncPoint();
        }
        cacheIsCurrent &= lane.paused == pause;
        lane.paused = pause;
        if (pause) {
            lane.setStall(null);
        }
    }

    /** Takes a new view of the regions, and forgets every cached word. */
    public void setRegions(Regions latest) {
        requireRest();
        regions = latest;
        cacheIsCurrent = false;
    }

    private Lane lane(long endpoint) {
        requireRest();
        Lane lane = lanesById.get(endpoint);
        if (lane == null) {
            throw new IllegalArgumentException("endpoint number " + endpoint + " is not served");
        }
        return lane;
    }

    private void requireRest() {
        if (!isAtRest()) {
            throw new IllegalStateException("a group is being committed");
        }
    }

    /** Frees the memory that large groups needed, if none was committed since the last call. Call every few seconds. */
    public void trimIfIdle() {
        requireRest();
        group.trimIfIdle();
    }

    /** Frees the engine's native memory. Any thread may call it at any stage, once the engine's thread is done. */
    @Override
    public void close() {
        group.close();
    }
}
