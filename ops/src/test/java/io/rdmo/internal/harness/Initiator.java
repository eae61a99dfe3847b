package io.rdmo.internal.harness;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** The writing side of one endpoint. It remembers what it sent, for the model. */
public final class Initiator {
    /** A request, and the sequence up to which the initiator knew of refusals when it enqueued it. */
    public record Sent(Call call, long told) {}

    private final FakeQueue queue;
    private final Random random;
    private final BatchWriter writer = new BatchWriter();
    private final List<Sent> sent = new ArrayList<>();
    private long volume;
    private long told;

    Initiator(FakeQueue queue, Random random) {
        this.random = random;
        this.queue = queue;
    }

    /** Enqueues one batch. With no calls, it is a batch that holds only a checkpoint. */
    public void send(Call... calls) {
        send(List.of(calls));
    }

    public void send(List<Call> calls) {
        sendDamaged(calls, _ -> {});
    }

    /** Enqueues one batch after the test has changed its bytes. */
    public void sendDamaged(List<Call> calls, Consumer<MemorySegment> damage) {
        enqueue(calls, calls.isEmpty() ? volume : BatchLayout.NO_CHECKPOINT, damage);
    }

    /** Some such batches are grown a call at a time, and the first worker to read one sees it grow. */
    public void sendWithCheckpoint(List<Call> calls, long checkpoint) {
        GrownBatch grown = calls.size() > 1 && random.nextBoolean()
                ? GrownBatch.of(
                        id(),
                        calls,
                        0,
                        batch -> batch.startGrowing(enqueued() + 1, 0, volume, told, checkpoint, Integer.MAX_VALUE))
                : null;
        if (grown == null) {
            enqueue(calls, checkpoint, _ -> {});
        } else {
            queue.add(grown);
            noteSent(calls, grown.bytes());
        }
    }

    /** Goes on from what the queue holds, as a writer does after a crash, and returns the checkpoint found there. */
    public long reopen() {
        BatchCursor tail = queue.tail();
        sent.subList(tail == null ? 0 : (int) tail.lastSequence(), sent.size()).clear();
        volume = tail == null ? 0 : tail.volumePassed();
        return tail == null ? BatchLayout.NO_CHECKPOINT : tail.checkpoint();
    }

    private void enqueue(List<Call> calls, long checkpoint, Consumer<MemorySegment> damage) {
        writer.clear();
        calls.forEach(call -> Batches.add(writer, id(), call));
        // No clock is less to be trusted than this one, and nothing may depend on it.
        long timeMillis = random.nextLong();
        writer.seal(enqueued() + 1, timeMillis, volume, told, checkpoint);
        byte[] batch = Batches.bytesOf(writer);
        damage.accept(MemorySegment.ofArray(batch));
        queue.add(batch);
        noteSent(calls, batch);
    }

    private void noteSent(List<Call> calls, byte[] batch) {
        calls.forEach(call -> sent.add(new Sent(call, told)));
        volume += batch.length;
    }

    /** Takes the answer to a flush that has been applied: the refusals that it reports, or null. */
    public Ledger.Entry takeAnswer(long flushSequence) {
        if (applied() < flushSequence) {
            throw new AssertionError("flush " + flushSequence + " is not answered; " + applied() + " are applied");
        }
        Ledger.Entry answer = queue.stored().ledger.between(told, flushSequence);
        told = flushSequence;
        return answer;
    }

    /** Lets the next batches say that the initiator knows of every refusal up to that sequence. */
    public void tell(long sequence) {
        told = Math.max(told, sequence);
    }

    /** Every stored refusal that the initiator has not been told of, or null. */
    public Ledger.Entry unreported() {
        return queue.stored().ledger.between(told, Long.MAX_VALUE);
    }

    public Sent sent(long sequence) {
        return sent.get(Math.toIntExact(sequence - 1));
    }

    public long id() {
        return queue.id();
    }

    public FakeQueue queue() {
        return queue;
    }

    public long told() {
        return told;
    }

    public long enqueued() {
        return sent.size();
    }

    public long applied() {
        return queue.stored().sequence;
    }

    public long backlogBytes() {
        return volume - queue.stored().volume;
    }
}
