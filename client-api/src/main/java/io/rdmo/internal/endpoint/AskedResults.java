package io.rdmo.internal.endpoint;

import io.rdmo.internal.request.ResultTable;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/** The results that the requests of one batch ask for, until the batch is enqueued. One thread uses it at a time. */
public final class AskedResults {
    private final List<PendingResult> asked = new ArrayList<>();

    /** Adds the result of the batch's request at that place, counted from 1. */
    public void add(PendingResult result, int place) {
        result.place = place;
        asked.add(result);
    }

    /** Adds the results of a batch that has been copied whole. */
    void addAll(AskedResults other) {
        asked.addAll(other.asked);
    }

    List<PendingResult> copy() {
        return asked.isEmpty() ? List.of() : List.copyOf(asked);
    }

    /** Takes back the result that was added last, with its request. */
    void removeLast() {
        asked.removeLast();
    }

    /** Stores the claims, before the batch is written after that sequence. A later writer then finds every one. */
    void claim(long sequenceBefore) {
        for (int i = 0; i < asked.size(); i++) {
            PendingResult result = asked.get(i);
            result.results.claim(result.slot, sequenceBefore + result.place);
        }
    }

    /** Frees the stored claims of a batch that was not enqueued. The slots stay reserved. */
    void unclaim() {
        asked.forEach(result -> result.results.claim(result.slot, ResultTable.FREE));
    }

    void enqueued(long sequenceBefore) {
        for (int i = 0; i < asked.size(); i++) {
            asked.get(i).enqueued(sequenceBefore + asked.get(i).place);
        }
        if (!asked.isEmpty()) {
            // Another thread that asks for a future then sees the sequence, unless this thread sees the future.
            VarHandle.fullFence();
            for (int i = 0; i < asked.size(); i++) {
                asked.get(i).watchIfWanted();
            }
            asked.clear();
        }
    }

    void discard() {
        asked.forEach(PendingResult::discard);
        asked.clear();
    }

    /** Forgets the results, which stay as they are. */
    void clear() {
        asked.clear();
    }
}
