package io.rdmo.internal.cli;

/** The exit statuses. */
final class Exit {
    static final int DONE = 0;

    /** A request was refused, or a check failed. */
    static final int REFUSED = 1;

    static final int BAD_INPUT = 2;

    /** Also a timeout. */
    static final int UNAVAILABLE = 3;

    private Exit() {}
}
