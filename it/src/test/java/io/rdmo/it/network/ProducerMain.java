package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.it.tickets.TicketTaker;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A {@link Party} that sends {@link Steps} from its checkpoint on, and is a {@link Bystander} and two rival {@link
 * TicketTaker}s, until its input ends.
 */
public final class ProducerMain {
    private static final Duration FLUSH_TIMEOUT = Duration.ofMillis(200);
    private static final int FLUSH_EVERY = 100;
    /** It goes on sending into a cut, and yet never gets far ahead of a slow worker. */
    private static final int FLUSHES_AHEAD = 3;

    private final Steps steps;
    private final Endpoint out;
    private final Queue<Long> flushes = new ArrayDeque<>();
    private final MemorySegment lent = Arena.ofAuto().allocate(1 << 20);

    private ProducerMain(Target target) {
        steps = Party.persist(() -> new Steps(target));
        out = Party.persist(() -> target.endpoint("producer").pipelineAtRiskOfLoss());
        out.setEnqueueTimeout(PATIENCE);
    }

    public static void main(String[] arguments) throws Exception {
        try (Rdmo rdmo = Party.connect(arguments)) {
            ProducerMain producer = new ProducerMain(Party.persist(() -> rdmo.target(Party.MAIN_TARGET)));
            Bystander bystander = new Bystander(rdmo, Bystander.PRODUCER);
            Future<?> ending = Party.ending();
            Future<?> firstTaker = Party.begin(() -> takeTicketsUntil(ending, rdmo, 0));
            Future<?> secondTaker = Party.begin(() -> takeTicketsUntil(ending, rdmo, 1));
            IO.println("ready");
            Future<?> counting = Party.begin(() -> bystander.countUntil(ending));
            producer.sendUntil(ending);
            counting.get();
            firstTaker.get();
            secondTaker.get();
        }
    }

    private static void takeTicketsUntil(Future<?> ending, Rdmo rdmo, int taker) {
        TicketTaker tickets = Party.persist(() -> new TicketTaker(rdmo.target(Party.MAIN_TARGET), taker));
        Random random = new Random(taker);
        while (!ending.isDone()) {
            tickets.take(1 + random.nextInt(16));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        tickets.finish();
    }

    /** A large payload has no checkpoint, so its step's holds the sequence before it, which tells whether it went in. */
    private void sendUntil(Future<?> ending) {
        long checkpoint = out.checkpoint().orElse(0);
        long step = checkpoint >>> Integer.SIZE;
        if (out.sequence() == (int) checkpoint) {
            sendLarge(step);
        }
        while (!ending.isDone()) {
            sendSmall(++step);
            sendLarge(step);
            if (step % FLUSH_EVERY == 0) {
                flush();
            }
            LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(200));
        }
        out.flush(PATIENCE);
        IO.println("sent " + step);
    }

    private void sendSmall(long step) {
        try (Batch batch = out.batch()) {
            batch.append(steps.tail, Steps.record(step));
            batch.push(steps.ring, Steps.record(step));
            batch.add(steps.words, Steps.SUM_OFFSET, step);
            long sequence = batch.scatter(
                    new Scatter().put(steps.table, 0, Steps.row(step)).guard(steps.guard));
            batch.checkpoint(step << Integer.SIZE | sequence);
            batch.commit();
        }
    }

    private void sendLarge(long step) {
        byte[] large = Steps.large(step);
        if (large.length > 0) {
            MemorySegment payload = lent.asSlice(0, large.length).copyFrom(MemorySegment.ofArray(large));
            out.append(steps.tail, payload);
            lent.fill((byte) 0);
        }
    }

    private void flush() {
        flushes.add(out.startFlush());
        while (flushes.size() > FLUSHES_AHEAD) {
            try {
                out.awaitFlush(flushes.element(), FLUSH_TIMEOUT);
                flushes.remove();
            } catch (PendingException e) {
                IO.println("waited: " + e.getMessage());
            }
        }
    }
}
