package io.rdmo.internal.request;

/** Receives the results of staged requests that asked for them. */
public interface ResultSink {
    ResultSink NONE = new ResultSink() {};

    /** The request will be applied, and has that value. */
    default void applied(int slot, long sequence, long value) {}

    default void refused(int slot, long sequence, int op, Refusal refusal) {}

    /** Whether the slot's result has been asked for and is not collected yet. */
    default boolean isClaimed(int slot) {
        return false;
    }

    /** Removes any answers to those requests, which cannot be read and so name no slot. */
    default void erase(long first, long last) {}
}
