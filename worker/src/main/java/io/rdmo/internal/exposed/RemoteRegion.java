package io.rdmo.internal.exposed;

import io.rdmo.internal.memory.Memory.Arrivals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A region on another host, as an engine's thread sees it: transfers are collected, and handed to the thread of its
 * {@link MemoryLink} a list at a time. So the engine never waits for the network.
 */
public final class RemoteRegion {
    private final int generation;
    private final MemoryLink memoryLink;
    private final Runnable bell;
    private final MemoryLink.Job job = this::carry;
    private Transfers filling = new Transfers();

    /** The link's thread owns this list from the submission of the job until the list is marked done. */
    private Transfers handedOver = new Transfers();

    private boolean isOut;
    private @Nullable Arrivals arrivals;

    /** @param bell wakes the engine's thread */
    public RemoteRegion(int generation, MemoryLink memoryLink, Runnable bell) {
        this.generation = generation;
        this.memoryLink = memoryLink;
        this.bell = bell;
    }

    public int generation() {
        return generation;
    }

    public void fetch(long offset, long ticket, Arrivals listener) {
        arrivals = listener;
        filling.addFetch(offset, ticket);
    }

    public void write(long offset, MemorySegment source, long sourceOffset, int length) {
        filling.addWrite(offset, source, sourceOffset, length);
    }

    public void publish(long offset, long value) {
        filling.words.add(offset, value);
    }

    public void force() {
        filling.force = true;
    }

    /** Submits the collected transfers to the link, unless the link still has the previous list. */
    public void handOver() {
        if (!isOut && !filling.isEmpty()) {
            Transfers full = filling;
            filling = handedOver;
            handedOver = full;
            isOut = true;
            memoryLink.submit(job);
        }
    }

    private void carry() throws IOException {
        Transfers transfers = handedOver;
        memoryLink.carry(transfers);
        transfers.done = true;
        bell.run();
    }

    /**
     * Takes back a finished list of transfers, reports its fetched words, and returns whether there was such a list.
     *
     * @throws UncheckedIOException if the link is lost, after which only recovery knows what the region holds
     */
    public boolean poll() {
        if (!handedOver.done) {
            IOException loss = memoryLink.loss();
            if (loss != null) {
                throw new UncheckedIOException(loss);
            }
            return false;
        }
        Transfers.Pairs fetches = handedOver.fetches;
        for (int i = 0; i < fetches.size; i++) {
            Objects.requireNonNull(arrivals)
                    .arrived(generation, fetches.first[i], fetches.second[i], handedOver.fetched[i]);
        }
        handedOver.clear();
        isOut = false;
        return true;
    }

    public boolean isIdle() {
        return !isOut && filling.isEmpty();
    }

    /** Called once the engine has ended. Afterwards the sources of its writes may be freed. */
    public void recall() {
        memoryLink.recall(handedOver);
    }
}
