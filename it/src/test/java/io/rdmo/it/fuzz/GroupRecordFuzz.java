package io.rdmo.it.fuzz;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An input is the journal's last record, which is recovered both as published and as not. */
public final class GroupRecordFuzz implements FuzzTarget {
    private final byte[] batch = SmallTarget.bytesOf(SmallTarget.sample(false));
    private final byte[] answered = SmallTarget.bytesOf(SmallTarget.answered());

    public GroupRecordFuzz(Path scratch) {}

    @Override
    public List<byte[]> seeds() {
        SmallTarget target = new SmallTarget(batch, null);
        target.run();
        // Its ledger has a refused result.
        SmallTarget asking = new SmallTarget(answered, null);
        asking.run();
        return Stream.concat(target.records.stream(), asking.records.stream()).toList();
    }

    @Override
    public String run(byte[] input) {
        MemorySegment bytes = MemorySegment.ofArray(input);
        List<Long> visited = new ArrayList<>();
        try {
            GroupRecord.visitEndpoints(bytes, 0, input.length, (endpoint, _, _, _) -> visited.add(endpoint));
        } catch (IllegalArgumentException e) {
            require(visited.isEmpty(), "nothing of a rejected record is visited");
        }
        GroupRecord record;
        try {
            record = GroupRecord.read(bytes);
        } catch (IllegalArgumentException e) {
            return "rejected";
        }
        require(
                visited.equals(record.endpoints().stream()
                        .map(GroupRecord.After::endpoint)
                        .toList()),
                "both readers find the same endpoints");
        String outcome = recover(batch, bytes);
        return outcome.equals("recovered") ? outcome : recover(answered, bytes);
    }

    private static String recover(byte[] batch, MemorySegment bytes) {
        require(new SmallTarget(batch, new Journal.Last(bytes, true)).run().isAtRest(), "a published group is done");
        SmallTarget target = new SmallTarget(batch, new Journal.Last(bytes, false));
        byte[] before = target.memory();
        try {
            boolean isAtRest = target.run().isAtRest();
            require(target.isRingUntouched(), "only a push writes a ring");
            return isAtRest ? "recovered" : "waiting";
        } catch (IllegalStateException e) {
            require(e.getMessage().contains("the journal"), "a halt blames the journal, unlike " + e);
            require(Arrays.equals(target.memory(), before), "a group that cannot be finished writes nothing");
            return "halted";
        }
    }
}
