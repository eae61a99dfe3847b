package io.rdmo.internal.engine;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Request;
import java.lang.foreign.MemorySegment;

/**
 * Runs a journalled group again, a few requests at a time, and tells what each step writes. It uses the worker's ops and
 * cache, and like recovery it reads no memory. One thread uses it.
 */
public final class Rerun {
    /** Hears of a step's payloads in order, and then of the last value of each word that it changed. */
    public interface Effects {
        /** See {@link Memory#expect}. */
        default void expect(int generation, long[] offsets, int first, int end) {}

        default void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {}

        default void stored(int generation, long offset, long value) {}
    }

    private final Relay relay = new Relay();
    private final Cache cache = new Cache(relay);

    public void start(GroupRecord group, Effects effects) {
        relay.effects = effects;
        cache.endGroupKeepingWords();
        group.seed(cache);
    }

    /**
     * Runs from 1 to {@code most} requests of the cursor's record, and moves past them. Returns false, with no effect, if
     * the first is not one that the group could have applied. The group can then go no further.
     */
    public boolean step(Request request, int most) {
        Outcome outcome = OpsTable.of(request.op()).stage(request, most, cache);
        cache.writePayloads();
        cache.writeWords();
        cache.endGroupKeepingWords();
        return outcome == Outcome.Step.STAGED || outcome == Outcome.Step.STAGED_FLUSH;
    }

    private static final class Relay implements Memory {
        Effects effects = new Effects() {};

        /** A word that the record lacks never arrives, so the request that wants it fails. */
        @Override
        public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {}

        @Override
        public void expect(int generation, long[] offsets, int first, int end) {
            effects.expect(generation, offsets, first, end);
        }

        @Override
        public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
            effects.wrote(generation, offset, source, sourceOffset, length);
        }

        @Override
        public void publish(int generation, long offset, long value) {
            effects.stored(generation, offset, value);
        }

        @Override
        public void force(int generation) {}

        @Override
        public boolean poll() {
            return false;
        }

        @Override
        public boolean isDelivered() {
            return true;
        }

        @Override
        public boolean isOrdered() {
            return true;
        }
    }
}
