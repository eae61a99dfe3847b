package io.rdmo.internal.cache;

import org.jspecify.annotations.Nullable;

/** An entry of the word cache. Entries are reused, so an op holds one only while it stages one request. */
public final class Word {
    enum State {
        /** The value is not known: it was never fetched, a payload has been staged over it, or it is stale. */
        ABSENT,
        FETCHING,
        /** Fetched for a request that has not used the value yet. */
        ARRIVED,
        CLEAN,
        DIRTY
    }

    int generation;
    long offset;
    State state = State.ABSENT;
    long value;
    long ticket;
    boolean used;
    long valueAtFirstUse;
    boolean isEarly;

    /** Whether the word was only prefetched, so that a payload or a flush may evict it without harm. */
    boolean isGuess;

    long earlyValue;

    @Nullable
    Word nextInBucket;

    /** Whether {@link #value} may be read. If not, a fetch is in flight. */
    public boolean isPresent() {
        return state != State.FETCHING;
    }

    boolean isWaitedFor() {
        return !isGuess && (state == State.FETCHING || state == State.ARRIVED);
    }

    public long value() {
        return value;
    }

    /** Stages a new value, to be published after the group's payloads. */
    public void store(long newValue) {
        value = newValue;
        state = State.DIRTY;
    }

    public int generation() {
        return generation;
    }

    public long offset() {
        return offset;
    }

    /** The value when this group first loaded the word. Recovery reruns the group from this value. */
    public long valueAtFirstUse() {
        return valueAtFirstUse;
    }
}
