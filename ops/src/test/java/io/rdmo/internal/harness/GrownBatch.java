package io.rdmo.internal.harness;

import io.rdmo.internal.request.BatchWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A batch that single calls have grown, with the commit word that each of them published. */
@SuppressWarnings("ArrayRecordComponent")
public record GrownBatch(byte[] bytes, List<Long> commits) {
    private static final class Closings implements BatchWriter.Placement {
        boolean hasClosed;

        @Override
        public void place(BatchWriter batch, int bytes) {}

        @Override
        public void endGrowth() {
            hasClosed = true;
        }
    }

    /**
     * Returns null if the calls would not have stayed in one batch.
     *
     * @param start calls {@link BatchWriter#startGrowing}
     */
    public static GrownBatch of(long endpoint, List<Call> calls, int salt, Consumer<BatchWriter> start) {
        Closings home = new Closings();
        List<Long> commits = new ArrayList<>();
        try (BatchWriter writer = new BatchWriter(home)) {
            for (Call call : calls) {
                Batches.add(writer, endpoint, call);
                if (home.hasClosed) {
                    return null;
                } else if (commits.isEmpty()) {
                    start.accept(writer);
                }
                commits.add(writer.grow(salt));
                writer.putLong(0, commits.getLast());
            }
            return commits.isEmpty() ? null : new GrownBatch(Batches.bytesOf(writer), commits);
        }
    }
}
