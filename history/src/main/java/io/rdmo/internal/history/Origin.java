package io.rdmo.internal.history;

import org.jspecify.annotations.Nullable;

/** The process that enqueued a request, as {@code PID@HOST}. A remote process may name itself with any text. */
public record Origin(String text) {
    static final Origin UNKNOWN = new Origin("");

    public @Nullable Long pid() {
        int at = text.indexOf('@');
        boolean isNumber = at > 0 && at < 19 && text.chars().limit(at).allMatch(c -> c >= '0' && c <= '9');
        return isNumber ? Long.valueOf(text.substring(0, at)) : null;
    }

    public @Nullable String host() {
        return text.isEmpty() ? null : text.substring(text.indexOf('@') + 1);
    }

    @Override
    public String toString() {
        return text.isEmpty() ? "unknown" : text;
    }
}
