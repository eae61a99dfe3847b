package io.rdmo.internal.remote;

import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.Call;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells a caller why its batches wait or have failed, and which of its requests the worker may have queued. */
record OutcomeText(Uplink uplink, Channel channel, BatchFrames.Open open) {
    /** Why the channel has ended, and what became of its requests. */
    String ending() {
        synchronized (channel) {
            return channel.trouble
                    + (channel.isAllQueued()
                            ? "; the worker had queued the requests up to " + channel.queuedSequence
                            : unqueued());
        }
    }

    IOException endedForGood() {
        return new IOException(ending() + "; this writer takes no more: close it, and open the endpoint again");
    }

    String unqueued() {
        synchronized (channel) {
            long first = channel.queuedSequence + 1;
            String what =
                    first <= channel.sequence ? "requests " + first + " to " + channel.sequence : "its last checkpoint";
            // Another writer's requests may have taken these sequences, so only the worker's own word can settle them.
            boolean isLockedOut = channel.isGone() && channel.shuts > 0 && !channel.hasSentBeyond(channel.queuedVolume);
            return "; " + what + (isLockedOut ? " never reached the queue" : " may not have been queued");
        }
    }

    String whySilent() {
        return Objects.requireNonNullElse(trouble(), uplink.client + " does not answer");
    }

    String whyWaiting() {
        String trouble = trouble();
        Message question = Call.OBSTACLE.ask(open.target(), open.identity()).put(open.endpoint());
        String why = trouble != null
                ? trouble
                : uplink.client.askBriefly(question).orElse(uplink.client + " does not answer");
        return channel.isAllQueued() ? why : why + unqueued() + " yet";
    }

    private @Nullable String trouble() {
        IOException problem = uplink.problem();
        return problem != null ? uplink.client.unreachable(problem) : channel.trouble;
    }
}
