package io.rdmo.it.fuzz;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Forgery;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32C;

/** An input is a count of requests, an offset in the header, a mask to flip there, and then the records. */
public final class BatchFuzz implements FuzzTarget {
    private static final int RECORDS = 3;

    public BatchFuzz(Path scratch) {}

    @Override
    public List<byte[]> seeds() {
        BatchWriter flush = new BatchWriter();
        flush.addFlush();
        flush.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        return List.of(
                seed(SmallTarget.sample(false)),
                seed(SmallTarget.sample(true)),
                seed(SmallTarget.pushes()),
                seed(SmallTarget.answered()),
                seed(flush));
    }

    private static byte[] seed(BatchWriter batch) {
        byte[] input =
                Arrays.copyOfRange(SmallTarget.bytesOf(batch), BatchLayout.HEADER_BYTES - RECORDS, batch.length());
        Arrays.fill(input, 0, RECORDS, (byte) 0);
        input[0] = (byte) batch.count();
        return input;
    }

    @Override
    public String run(byte[] input) {
        if (input.length < RECORDS) {
            return "short";
        }
        byte[] batch = Forgery.batch(
                input[0] & 0xFF, Arrays.copyOfRange(input, RECORDS, input.length), input[1] & 0xFF, input[2]);
        MemorySegment bytes = MemorySegment.ofArray(batch);
        if (batch.length < Long.BYTES
                || BatchLayout.findFault(
                                bytes.get(I64, 0), bytes, ByteBuffer.wrap(batch), 0, batch.length, new CRC32C())
                        != null) {
            return "faulty";
        }
        BatchCursor request = new BatchCursor();
        request.open(bytes, 0, 0);
        // The queue's reader keeps any other from the engine.
        return request.sequence() == 1 ? apply(batch, request) : "misplaced";
    }

    private static Description describe(BatchCursor request) {
        return OpsTable.of(request.op()).describe(request, _ -> 256);
    }

    /** History describes requests that were refused too, so no bytes may make that throw. */
    private static void describeAll(BatchCursor first) {
        BatchCursor request = new BatchCursor();
        for (request.follow(first); !request.isDone(); request.advance(1)) {
            var _ = describe(request);
            var _ = request.condition();
        }
    }

    private static String apply(byte[] batch, BatchCursor request) {
        long requests = request.lastSequence();
        SmallTarget target = new SmallTarget(batch, null);
        byte[] before = target.memory();
        require(target.run().isAtRest() && target.settled() == requests, "every request is answered");
        describeAll(request);
        long next = 1;
        long refused = 0;
        long pushes = 0;
        for (byte[] record : target.records) {
            for (GroupRecord.Run run :
                    GroupRecord.read(MemorySegment.ofArray(record)).runs()) {
                require(run.firstSequence() == next, "the journal has each request once, in order");
                next += run.count();
                for (; request.sequence() < next && !request.isDone(); request.advance(1)) {
                    require(run.status() != GroupRecord.APPLIED || describe(request) != null, "what ran can be shown");
                    require(
                            Objects.equals(
                                    target.results.get(request.sequence()),
                                    request.wantsResult() ? run.status() : null),
                            "just the requests that ask have results, with the journal's status");
                    pushes += run.status() == GroupRecord.APPLIED && request.op() == OpsTable.PUSH.code() ? 1 : 0;
                }
                refused += run.status() == GroupRecord.APPLIED ? 0 : run.count();
            }
        }
        require(next == requests + 1 && refused == target.progress.refused, "the journal agrees with the counters");
        require(target.ringRecords() == pushes, "each push that is applied is one record");
        require(pushes > 0 || target.isRingUntouched(), "only a push writes a ring");
        if (refused == requests) {
            require(Arrays.equals(target.memory(), before), "a refused request changes nothing");
            return "refused";
        }
        SmallTarget crashed =
                new SmallTarget(batch, new Journal.Last(MemorySegment.ofArray(target.records.getFirst()), false));
        crashed.run();
        require(Arrays.equals(crashed.memory(), target.memory()), "recovery writes what the first run did");
        return refused == 0 ? "applied" : "mixed";
    }
}
