package io.rdmo.internal.harness;

import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The writing side of one endpoint. It remembers what it sent, for the model. */
public final class Initiator {
    /** A request, and the sequence up to which the initiator knew of refusals when it enqueued it. */
    public record Sent(Call call, long told) {}

    private final FakeQueue queue;
    private final BatchWriter writer = new BatchWriter();
    private final List<Sent> sent = new ArrayList<>();
    private long volume;
    private long told;

    Initiator(FakeQueue queue) {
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
        writer.clear();
        calls.forEach(call -> Batches.add(writer, call));
        writer.seal(enqueued() + 1, 0, volume, told, calls.isEmpty() ? volume : BatchLayout.NO_CHECKPOINT);
        byte[] batch = Batches.bytesOf(writer);
        damage.accept(MemorySegment.ofArray(batch));
        queue.add(batch);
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

    /** Every stored refusal that the initiator has not been told of, or null. */
    public Ledger.Entry standing() {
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
