package io.rdmo.internal.history;

import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One recorded request. Its cursor and its list are valid only during the call that passes it.
 *
 * @param timeMillis when its group was journalled, or when it was enqueued if no group has it
 * @param status {@link #APPLIED}, {@link #PENDING}, or why it was refused
 * @param landed what it wrote or is being written for it, payloads first; null if a gap before it hides that
 */
public record RecordedRequest(
        long endpointId,
        String endpoint,
        Origin writer,
        long timeMillis,
        String status,
        BatchCursor request,
        @Nullable List<Effect> effects) {
    public static final String APPLIED = "APPLIED";
    public static final String PENDING = "PENDING";

    /** One write. Its value is what it left in a word, or null for a payload. */
    public record Effect(
            int generation,
            long offset,
            int length,
            @Nullable Long value) {}

    public String op() {
        return OpsTable.nameOf(request.op());
    }

    /** Whether it asked for a fence, which a flush need not. */
    public boolean isFenced() {
        return request.isFenced() && request.op() != BatchLayout.FLUSH;
    }

    /** Null if its bytes are malformed. */
    public @Nullable Description describe(RegionNames regions) {
        return OpsTable.of(request.op()).describe(request, regions::sizeOf);
    }
}
