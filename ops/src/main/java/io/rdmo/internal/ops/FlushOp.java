package io.rdmo.internal.ops;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Outcome.Step;
import java.util.function.IntToLongFunction;

/** Writes nothing. A group is answered only once visible, so a flush can share a group with the requests it covers. */
final class FlushOp implements Op {
    @Override
    public Outcome stage(BatchCursor request, int most, Cache cache) {
        request.answer(1, 0, 0);
        request.advance(1);
        return Step.STAGED_FLUSH;
    }

    @Override
    public Description describe(BatchCursor request, IntToLongFunction sizes) {
        return Description.of();
    }
}
