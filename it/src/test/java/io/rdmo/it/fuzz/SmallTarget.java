package io.rdmo.it.fuzz;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.engine.Engine;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.engine.Meter;
import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.harness.Batches;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultSink;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.request.StatusCodes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The production engine and mapped memory, with one endpoint that holds one batch. Each region is a segment of exactly
 * its size, so a write outside one throws.
 */
final class SmallTarget implements EndpointQueue, Journal, Regions {
    private static final int TAILS = 1;
    private static final int LOG = 2;
    private static final int RING = 3;
    private static final int RING_CAPACITY = 96;
    private static final int RING_BYTES = RingLayout.DATA + RING_CAPACITY;
    private static final List<RegionShape> SHAPES = List.of(
            new RegionShape(TAILS, 64, RegionShape.Kind.PLAIN),
            new RegionShape(LOG, 256, RegionShape.Kind.PLAIN),
            new RegionShape(RING, RING_BYTES, RegionShape.Kind.RING));

    /** Far more steps than one request takes. */
    private static final int MAX_IDLE_STEPS = 100;

    final List<byte[]> records = new ArrayList<>();
    final Progress progress = new Progress();

    /** The code of each result's status, by sequence. */
    final Map<Long, Integer> results = new HashMap<>();

    private final MemorySegment memory = MemorySegment.ofArray(new long[(64 + 256 + RING_BYTES) / Long.BYTES]);
    private final MemorySegment ring = memory.asSlice(64 + 256);
    private final MemorySegment batch;
    private final Journal.Last last;
    private boolean delivered;
    private long settled;
    private long ringRecords;

    /** {@code last} is what the journal starts with, or null. */
    SmallTarget(byte[] batch, Journal.Last last) {
        this.batch = MemorySegment.ofArray(batch);
        this.last = last;
    }

    /** A sealed batch with each kind of record but a push, of which one append does not fit. */
    static BatchWriter sample(boolean fenced) {
        BatchWriter batch = new BatchWriter();
        append(batch, new AppendOperands(TAILS, 0, LOG, 0, 64), 4, 4, 4, 9);
        append(batch, new AppendOperands(LOG, 248, LOG, 128, 128), 8);
        ScatterWriter scatter = new ScatterWriter();
        for (int region : new int[] {TAILS, LOG}) {
            int place = scatter.place(8);
            MemorySegment.ofArray(scatter.bytes()).set(I64, place, 3);
            scatter.add(region, 16, 8);
        }
        if (fenced) {
            batch.fence();
        }
        scatter.addTo(batch);
        append(batch, new AppendOperands(TAILS, 8, LOG, 64, 8), 5, 5);
        List.of(
                        Call.add(TAILS, 24, 1),
                        Call.add(TAILS, 0, -1),
                        Call.add(TAILS, 24, 1L << 40),
                        Call.guarded(TAILS, 32, Call.entry(TAILS, 40, "row"), Call.entry(LOG, 100, "rest")))
                .forEach(call -> Batches.add(batch, call));
        batch.addFlush();
        batch.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        return batch;
    }

    /** A sealed batch with conditions that hold and fail, and with results of each op whose slots wrap. */
    static BatchWriter answered() {
        BatchWriter batch = new BatchWriter();
        List.of(
                        Call.asking(ResultTable.SLOTS - 1, Call.add(TAILS, 24, 1)),
                        Call.asking(0, Call.add(TAILS, 24, 2)),
                        Call.when(TAILS, 24, 3, Call.append(new AppendOperands(TAILS, 0, LOG, 0, 64), "abc")),
                        Call.asking(1, Call.when(TAILS, 32, 0, Call.guarded(TAILS, 32, Call.entry(LOG, 99, "row")))),
                        Call.asking(2, Call.when(LOG, 200, 0, Call.put(LOG, 200, Call.word(1)))),
                        Call.when(TAILS, 0, 9, Call.add(TAILS, 8, 1)),
                        Call.asking(3, Call.when(TAILS, 24, 0, Call.put(LOG, 208, "no"))),
                        Call.asking(4, Call.FLUSH))
                .forEach(call -> Batches.add(batch, call));
        batch.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        return batch;
    }

    /** A sealed batch that fills the ring and wraps. */
    static BatchWriter pushes() {
        BatchWriter batch = new BatchWriter();
        for (int length : new int[] {0, 3, 8, 20, 20, 40, 1}) {
            Batches.add(batch, Call.push(RING, "p".repeat(length)));
        }
        batch.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        return batch;
    }

    static void append(BatchWriter batch, AppendOperands operands, int... lengths) {
        for (int length : lengths) {
            int place = batch.placeItem(operands, length);
            batch.bytes().asSlice(place, length).fill((byte) ('a' + batch.count()));
            batch.addItem(operands, length);
        }
    }

    static byte[] bytesOf(BatchWriter batch) {
        return batch.bytes().asSlice(0, batch.length()).toArray(I8);
    }

    /** Recovers, then works until there is nothing to do. Whenever the engine would sleep, the ring is emptied. */
    Engine run() {
        MappedMemory mapped = new MappedMemory((_, _) -> {});
        long start = 0;
        for (RegionShape shape : SHAPES) {
            mapped.attach(shape.generation(), memory.asSlice(start, shape.size()));
            start += shape.size();
        }
        Engine engine = new Engine(mapped, this, this, Durability.PROCESS_CRASH, Meter.NONE);
        engine.add(this, progress);
        engine.recover();
        long sequence = 0;
        int idleSteps = 0;
        while (engine.work() || emptyRing(engine)) {
            idleSteps = progress.sequence > sequence ? 0 : idleSteps + 1;
            sequence = Math.max(sequence, progress.sequence);
            require(idleSteps < MAX_IDLE_STEPS, "the engine moves on, or comes to rest");
        }
        return engine;
    }

    /** Returns whether there was any record. */
    private boolean emptyRing(Engine engine) {
        long head = ring.get(I64, RingLayout.HEAD);
        long tail = ring.get(I64, RingLayout.TAIL);
        require(RingLayout.isPossible(head, tail, RING_CAPACITY), "a ring's tail is within a lap of its head");
        require(ring.get(I64, RingLayout.CLAIM) == tail, "a ring's claim ends at its tail");
        long position = head;
        for (; position < tail; ringRecords++) {
            if (ring.get(I64, RingLayout.DATA + position % RING_CAPACITY) == RingLayout.SKIP) {
                position += RING_CAPACITY - position % RING_CAPACITY;
            }
            long frame = ring.get(I64, RingLayout.DATA + position % RING_CAPACITY);
            long length = RingLayout.recordBytes(RingLayout.payloadBytes(frame));
            require(RingLayout.endpoint(frame) == id(), "a record names the endpoint that pushed it");
            require(position % RING_CAPACITY + length <= RING_CAPACITY, "a record does not wrap");
            position += length;
        }
        require(position == tail, "a ring's last record ends at its tail");
        ring.set(I64, RingLayout.HEAD, tail);
        engine.lookForRoom();
        return head != tail;
    }

    /** How many records the ring's reader has had. */
    long ringRecords() {
        return ringRecords;
    }

    /** The regions, one after another. */
    byte[] memory() {
        return memory.toArray(I8);
    }

    boolean isRingUntouched() {
        return Arrays.equals(ring.toArray(I8), new byte[RING_BYTES]);
    }

    long settled() {
        return settled;
    }

    @Override
    public long id() {
        return 1;
    }

    @Override
    public boolean next(BatchCursor cursor) {
        if (delivered) {
            return false;
        }
        delivered = true;
        cursor.open(batch, 0, 1);
        return true;
    }

    @Override
    public void settle(Progress stored) {
        settled = stored.sequence;
    }

    @Override
    public ResultSink results() {
        return new ResultSink() {
            @Override
            public void applied(int slot, long sequence, long value) {
                note(slot, sequence, GroupRecord.APPLIED);
            }

            @Override
            public void refused(int slot, long sequence, int op, Refusal refusal) {
                note(slot, sequence, StatusCodes.codeOf(refusal.status()));
            }
        };
    }

    private void note(int slot, long sequence, int status) {
        require(slot >= 0 && slot < ResultTable.SLOTS, "a result goes to a slot of the table");
        require(results.put(sequence, status) == null, "a request has one result");
    }

    @Override
    public void forceBatches() {}

    @Override
    public void forceProgress() {}

    @Override
    public Journal.Last last() {
        return last;
    }

    @Override
    public void append(MemorySegment record, int length) {
        records.add(record.asSlice(0, length).toArray(I8));
    }

    @Override
    public List<MemorySegment> recordsToRedo() {
        return List.of();
    }

    @Override
    public void rewind(Progress start) {}

    @Override
    public void forceAlongWith(Runnable forceBatches) {}

    @Override
    public void markDeferred() {}

    @Override
    public boolean needsSyncPoint(int length) {
        return false;
    }

    @Override
    public void markSyncPoint() {}

    @Override
    public void markPublished() {}

    @Override
    public void force() {}

    @Override
    public List<RegionShape> live() {
        return SHAPES;
    }

    @Override
    public Absence absence(int generation) {
        return generation == RING + 1 ? Absence.REPLACED : Absence.UNKNOWN;
    }
}
