package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Message;
import java.io.IOException;

/**
 * The frames between remote writers and their worker. Each attempt to open an endpoint takes a new channel, so a late
 * frame names a channel that is gone, and is ignored.
 *
 * <pre>
 * OPEN      writer  an {@link Open}
 * BATCH     writer  a sealed batch. PROGRESS follows once it has run, or after a moment
 * AWAITED   writer  a sealed batch whose caller waits only until it is queued. PROGRESS follows at once
 * STARTED   writer  a sealed batch that ends with a flush. PROGRESS follows at once, and again once it has run
 * TOLD      writer  u64 sequence up to which the writer knows of every refusal
 * CLAIMS    writer  u32 slot, u64 sequence or 0; for each slot of the results that it has claimed or freed
 * CLOSE     writer  u64 as in TOLD, and its {@link Open}, by which a later link ends the lease too
 *
 * OPENED    worker  i64 each: the endpoint's id, sequence, volume, checkpoint, told. PROGRESS follows
 * CLAIMS    worker  the same, for each slot that is claimed when the channel is opened. It comes before OPENED
 * ANSWERS   worker  u32 slot, and its stored answer; for each claim that the next PROGRESS is the first to cover
 * PROGRESS  worker  u64 volume queued, u64 sequence applied, u64 volume applied, u64 limit of the backlog;
 *                   the ledger, if it has changed
 * SHUT      worker  whether for good, why, and i64 volume of this writer's that is queued, or -1 if not known: the
 *                   channel is gone, and its batches from here on are dropped
 * CLOSED    worker  empty
 * </pre>
 */
public final class BatchFrames {
    public static final int OPEN = 1;
    public static final int BATCH = 2;
    public static final int TOLD = 4;
    public static final int CLOSE = 5;
    public static final int OPENED = 6;
    public static final int PROGRESS = 7;
    public static final int SHUT = 8;
    public static final int CLOSED = 9;
    public static final int AWAITED = 10;
    public static final int STARTED = 11;
    public static final int CLAIMS = 12;
    public static final int ANSWERS = 13;

    /** How many slots one frame of claims or answers names at most. */
    public static final int SLOTS_OF_A_FRAME = 1024;

    public static final long UNKNOWN_VOLUME = -1;

    public static final int PROGRESS_BYTES = 32;

    /** The most that a writer holds of batches that the worker has not queued, unless a single batch is larger. */
    public static final int MAX_HELD_BYTES = 4 << 20;

    private BatchFrames() {}

    /**
     * Asks for an endpoint.
     *
     * @param process the writer, as {@code PID@HOST}
     * @param ticket drawn at random by the writer, and the same on each of its links
     * @param returning whether the writer had the endpoint before, and gets it only if no other writer has since
     */
    public record Open(
            String target,
            long identity,
            String endpoint,
            boolean unnamed,
            String process,
            long ticket,
            boolean returning) {
        public Message addTo(Message message) {
            return message.put(target)
                    .put(identity)
                    .put(endpoint)
                    .put(unnamed)
                    .put(process)
                    .put(ticket)
                    .put(returning);
        }

        public Open asReturning() {
            return new Open(target, identity, endpoint, unnamed, process, ticket, true);
        }

        public static Open read(Message from) throws IOException {
            return new Open(
                    from.text(),
                    from.number(),
                    from.text(),
                    from.flag(),
                    ExposeFrame.process(from),
                    from.number(),
                    from.flag());
        }

        @Override
        public String toString() {
            return "endpoint " + endpoint + " of target " + target;
        }
    }
}
