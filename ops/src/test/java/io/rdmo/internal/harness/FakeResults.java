package io.rdmo.internal.harness;

import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultSink;
import io.rdmo.internal.request.ResultTable.Answer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** One endpoint's table of results, which outlives a worker. Power loss undoes any store since the last force. */
public final class FakeResults implements ResultSink {
    private record Stored(long sequence, Answer answer) {}

    private record Unforced(int slot, Stored replaced) {}

    private final Fuse fuse;
    private final Map<Integer, Stored> slots = new HashMap<>();
    private final List<Unforced> unforced = new ArrayList<>();

    FakeResults(Fuse fuse) {
        this.fuse = fuse;
    }

    /** The slot's answer to that request, or null. */
    public Answer answer(int slot, long sequence) {
        Stored stored = slots.get(slot);
        return stored != null && stored.sequence == sequence ? stored.answer : null;
    }

    @Override
    public void applied(int slot, long sequence, long value) {
        store(slot, new Stored(sequence, new Answer(value, 0, null)));
    }

    @Override
    public void refused(int slot, long sequence, int op, Refusal refusal) {
        store(slot, new Stored(sequence, new Answer(0, op, refusal)));
    }

    @Override
    public void erase(long first, long last) {
        new HashMap<>(slots).forEach((slot, stored) -> {
            if (stored != null && stored.sequence >= first && stored.sequence <= last) {
                store(slot, null);
            }
        });
    }

    private void store(int slot, Stored stored) {
        unforced.add(new Unforced(slot, slots.put(slot, stored)));
        fuse.step();
    }

    void force() {
        fuse.step();
        unforced.clear();
    }

    void cutPower(Random random) {
        for (Unforced store : unforced.reversed()) {
            if (random.nextBoolean()) {
                slots.put(store.slot, store.replaced);
            }
        }
        unforced.clear();
    }
}
