package io.rdmo.internal.request;

/** The stored number of each op. */
public final class OpCode {
    /** Stands for requests whose record cannot be read. */
    public static final int NONE = 0;

    public static final int APPEND = 1;
    public static final int SCATTER = 2;
    public static final int FLUSH = 3;

    private OpCode() {}

    public static String name(int code) {
        return switch (code) {
            case APPEND -> "append";
            case SCATTER -> "scatter";
            case FLUSH -> "flush";
            default -> "request";
        };
    }
}
