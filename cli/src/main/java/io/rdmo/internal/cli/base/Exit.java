package io.rdmo.internal.cli.base;

/** The exit statuses. */
public final class Exit {
    public static final int DONE = 0;

    /** A request was refused, or a check failed. */
    public static final int REFUSED = 1;

    public static final int BAD_INPUT = 2;

    /** Something was unavailable, a wait timed out, or the outcome is unknown. */
    public static final int UNAVAILABLE = 3;

    private Exit() {}
}
