package io.rdmo.internal.remote;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.request.ResultTable;
import java.net.ProtocolException;

/** A remote writer's copy of its results, for a fuzzer in another package. */
public final class HeardResults {
    private final ChannelResults results = new ChannelResults();

    public ResultTable hear(Frame frame, boolean isReturning) throws ProtocolException {
        if (frame.type() == BatchFrames.CLAIMS) {
            results.hearClaims(frame, isReturning);
        } else {
            results.hearAnswers(frame);
        }
        return results.createTable();
    }
}
