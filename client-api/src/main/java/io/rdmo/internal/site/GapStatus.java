package io.rdmo.internal.site;

import io.rdmo.internal.store.Gaps;
import java.io.IOException;
import java.util.List;

/** Damage that was skipped, as a user is told of it. */
public record GapStatus(long timeMillis, long firstSequence, long lastSequence, String detail) {
    static List<GapStatus> read(Gaps gaps) throws IOException {
        return gaps.read().stream()
                .map(gap -> new GapStatus(gap.timeMillis(), gap.firstSequence(), gap.lastSequence(), gap.detail()))
                .toList();
    }

    public boolean losesRequests() {
        return lastSequence >= firstSequence;
    }
}
