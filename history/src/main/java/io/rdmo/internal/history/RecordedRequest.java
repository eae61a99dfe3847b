package io.rdmo.internal.history;

import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One recorded request. Its cursor and its effects are valid only during the call that receives it.
 *
 * @param timeMillis when the request's group was journalled, or when the request was enqueued if it has no group
 * @param status {@link #APPLIED}, {@link #PENDING}, or why the request was refused
 * @param effects the request's writes, done or under way, payloads first; null if an earlier gap hides them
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

    /** One write. The value is what the write left in a word, or null for a payload. */
    public record Effect(
            int generation,
            long offset,
            int length,
            @Nullable Long value) {}

    public String op() {
        return OpsTable.nameOf(request.op());
    }

    /** Whether the request asked for a fence. A flush need not ask, so it does not count. */
    public boolean isFenced() {
        return request.isFenced() && request.op() != BatchLayout.FLUSH;
    }

    /** Returns null if the request's bytes are malformed. */
    public @Nullable Description describe(RegionNames regions) {
        return OpsTable.of(request.op()).describe(request, regions::sizeOf);
    }
}
