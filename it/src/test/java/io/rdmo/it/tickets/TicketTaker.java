package io.rdmo.it.tickets;

import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends each {@link Ask} in turn on an endpoint of its own, and keeps the results as {@link Receipts} in the working
 * directory. It grows the region of claims as it goes. For one thread.
 */
public final class TicketTaker {
    public static final String REGION = "tickets";
    public static final long REGION_BYTES = 256 << 20;
    static final long GROWTH_BYTES = 512;

    /** So that every death leaves results to the next writer. */
    private static final int HELD_BACK = 200;

    private static final int MOST_OUTSTANDING = 10_000;

    private final Target target;
    private final Endpoint out;
    private final int taker;
    private final Region tickets;
    private final Pointer stubs;
    private final Receipts receipts;
    private final Queue<Result> outstanding;
    private Region claims;

    /** The target must have the {@link #REGION}. */
    public TicketTaker(Target target, int taker) {
        this.target = target;
        this.taker = taker;
        tickets = target.region(REGION);
        stubs = stubs(tickets);
        claims = target.create(Ask.CLAIMS_REGION, GROWTH_BYTES);
        out = target.endpoint(endpoint(taker)).pipelineAtRiskOfLoss();
        out.setEnqueueTimeout(PATIENCE);
        receipts = new Receipts(Path.of(""), taker);
        outstanding = new ArrayDeque<>(out.uncollectedResults());
        receipts.addInherited(outstanding.size());
    }

    static String endpoint(int taker) {
        return "taker-" + taker;
    }

    static Pointer stubs(Region tickets) {
        return tickets.pointer(Ask.POINTER_OFFSET, tickets).slice(Ask.STUBS_OFFSET, REGION_BYTES - Ask.STUBS_OFFSET);
    }

    /** Sends that many requests, as single calls if the number is odd, and collects what has come. */
    public void take(int count) {
        long first = out.sequence() + 1;
        growFor(first + count);
        if (count % 2 == 1) {
            send(out, first, count);
        } else {
            try (Batch batch = out.batch()) {
                send(batch, first, count);
                batch.commit();
            }
        }
        while (outstanding.size() > (outstanding.element().isDone() ? HELD_BACK : MOST_OUTSTANDING)) {
            collect(outstanding.remove());
        }
    }

    /** Collects every result. The flush then finds that none of the lost claims stands. */
    public void finish() {
        outstanding.forEach(this::collect);
        out.flush(PATIENCE);
        out.close();
        receipts.close();
    }

    private void growFor(long sequence) {
        long size = (Ask.slotOffset(sequence) / GROWTH_BYTES + 1) * GROWTH_BYTES;
        while (claims.size() < size) {
            try {
                growOrFind(size);
            } catch (UnavailableException | UnknownOutcomeException noLink) {
                IO.println("waited: " + noLink.getMessage());
            }
        }
    }

    private void growOrFind(long size) {
        try {
            claims = target.grow(claims.name(), size);
        } catch (IllegalArgumentException e) {
            claims = target.region(claims.name());
            // Another taker may have grown the region further.
            if (claims.size() <= size) {
                throw e;
            }
        }
    }

    private void send(Requests to, long first, int count) {
        for (long sequence = first; sequence < first + count; sequence++) {
            outstanding.add(
                    switch (Ask.of(sequence)) {
                        case TICKET -> to.withResult().add(tickets, Ask.COUNTER_OFFSET, 1);
                        case STUB ->
                            to.withResult()
                                    .append(stubs, MemorySegment.ofArray(new long[] {Ask.stub(taker, sequence)}));
                        case CLAIM -> to.compareAndSwap(claims, Ask.slotOffset(sequence), 0, Ask.mark(taker));
                    });
        }
    }

    /** A claim's receipt is 0 if it won, and otherwise the winner's mark. */
    private void collect(Result result) {
        // The mark below excuses a missing receipt, so it must not stand during a wait.
        for (long start = System.nanoTime(); !result.isDone() && System.nanoTime() - start < PATIENCE.toNanos(); ) {
            LockSupport.parkNanos(100_000);
        }
        long earlier = receipts.get(result.sequence());
        if (earlier == Receipts.MISSING) {
            receipts.put(result.sequence(), Receipts.IN_HAND);
        }
        long value = result.await(Duration.ZERO).wordValue().orElseGet(result::value);
        if (earlier >= 0 && earlier != value) {
            throw new AssertionError(result + " was " + earlier + " for an earlier writer, and is " + value);
        }
        receipts.put(result.sequence(), value);
    }
}
