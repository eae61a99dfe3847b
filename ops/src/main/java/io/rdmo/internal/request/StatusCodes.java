package io.rdmo.internal.request;

import io.rdmo.Status;

/** The number by which a {@link Status} is stored and sent: its position in the enum, counted from 1. */
public final class StatusCodes {
    private static final Status[] ALL = Status.values();

    private StatusCodes() {}

    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public static int codeOf(Status status) {
        return status.ordinal() + 1;
    }

    static boolean isKnown(int code) {
        return code >= 1 && code <= ALL.length;
    }

    public static Status statusOf(int code) {
        if (!isKnown(code)) {
            throw new IllegalArgumentException("no status has the code " + code);
        }
        return ALL[code - 1];
    }
}
