package io.rdmo;

import io.rdmo.internal.request.Refusal;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A flush found that the worker refused some requests, or a {@link Result} has no value because its request was refused.
 * Every request before such a flush is in memory, unless it was refused too.
 */
public final class RefusedException extends RdmoException {
    private final long count;
    private final long sequence;
    private final Status status;
    private final @Nullable Long wordValue;
    private final String detail;

    RefusedException(String message, long count, long sequence, Refusal first, String detail) {
        super(message, null);
        this.count = count;
        this.sequence = sequence;
        status = first.status();
        wordValue = first.wordValue().isPresent() ? first.wordValue().getAsLong() : null;
        this.detail = detail;
    }

    /** {@return how many requests were refused since a flush last reported any} */
    public long count() {
        return count;
    }

    /** {@return the sequence of the first refused request} */
    public long sequence() {
        return sequence;
    }

    /** {@return why the first refused request was refused} */
    public Status status() {
        return status;
    }

    /** {@return the first refusal in words, with the request's region, offset and length} */
    public String detail() {
        return detail;
    }

    /** {@return the value that the word held, if the first refusal is {@link Status#CONDITION_FAILED}} */
    public OptionalLong wordValue() {
        return wordValue == null ? OptionalLong.empty() : OptionalLong.of(wordValue);
    }
}
