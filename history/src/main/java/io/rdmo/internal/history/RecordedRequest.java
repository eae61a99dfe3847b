package io.rdmo.internal.history;

import io.rdmo.Status;
import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Condition;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One recorded request. Its cursor and its effects are valid only during the call that receives it.
 *
 * @param timeMillis when the request's group was journalled, or when the request was enqueued if it has no group
 * @param status {@link #APPLIED}, {@link #PENDING}, or why the request was refused
 * @param effects the request's writes, done or under way, payloads first; null if an earlier gap hides them
 * @param answer the value of the request's result, or of the word that failed its condition, if history knows it
 */
public record RecordedRequest(
        long endpointId,
        String endpoint,
        Origin writer,
        long timeMillis,
        String status,
        BatchCursor request,
        @Nullable List<Effect> effects,
        OptionalLong answer) {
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

    /** The value that the request's result gave. A refusal, a flush and a scatter with no guard have none. */
    public OptionalLong returned() {
        boolean hasValue = request.op() != BatchLayout.FLUSH && request.op() != OpsTable.SCATTER.code();
        return hasValue && status.equals(APPLIED) ? answer : OptionalLong.empty();
    }

    /** The value of the word that failed the request's condition. */
    public OptionalLong found() {
        return status.equals(Status.CONDITION_FAILED.name()) ? answer : OptionalLong.empty();
    }

    /** Describes the op's fields and then the condition, or returns null if the request's bytes are malformed. */
    public @Nullable Description describe(RegionNames regions) {
        Description fields = OpsTable.of(request.op()).describe(request, regions::sizeOf);
        Condition condition = request.condition();
        if (fields == null || condition == null) {
            return fields;
        }
        List<Description.Part> parts = new ArrayList<>(fields.parts());
        parts.add(new Description.Nested(
                "if",
                new Description(List.of(
                        new Description.RegionRef(condition.generation()),
                        new Description.Value("offset", condition.offset()),
                        new Description.Value("equals", condition.value())))));
        return new Description(parts);
    }
}
