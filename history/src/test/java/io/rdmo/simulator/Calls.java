package io.rdmo.simulator;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.simulator.Catalogue.DATA;
import static io.rdmo.simulator.Catalogue.NEVER_MADE;
import static io.rdmo.simulator.Catalogue.OTHER_RING;
import static io.rdmo.simulator.Catalogue.REGION_BYTES;
import static io.rdmo.simulator.Catalogue.RING;
import static io.rdmo.simulator.Catalogue.RING_CAPACITY;
import static io.rdmo.simulator.Catalogue.TAILS;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.simulator.Model.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Makes one seed's requests. It has only some of the ops, and the same few words serve as pointers, counters and guards. */
final class Calls {
    private static final List<AppendOperands> POINTERS = List.of(
            new AppendOperands(TAILS, 0, DATA, 0, AppendOperands.WHOLE_REGION),
            new AppendOperands(TAILS, 8, DATA, 40, 24),
            new AppendOperands(TAILS, 16, TAILS, 24, 72),
            new AppendOperands(TAILS, 32, TAILS, 17, 60),
            new AppendOperands(DATA, 88, DATA, 64, 32));
    private static final List<AppendOperands> BAD_POINTERS = List.of(
            new AppendOperands(TAILS, 4, DATA, 0, REGION_BYTES),
            new AppendOperands(TAILS, 0, DATA, 1, REGION_BYTES),
            new AppendOperands(NEVER_MADE, 0, DATA, 0, REGION_BYTES),
            new AppendOperands(TAILS, 0, RING, 0, REGION_BYTES));

    /** Rows follow these, and no append goes through them. */
    private static final List<Place> GUARDS = List.of(new Place(DATA, 0), new Place(DATA, 24), new Place(TAILS, 80));

    private static final List<Place> BAD_WORDS =
            List.of(new Place(TAILS, 4), new Place(DATA, REGION_BYTES), new Place(DATA, -8), new Place(RING, 64));
    private static final int LARGEST_RECORD = RING_CAPACITY / 2 - Long.BYTES;

    private final SplittableRandom random;
    private final List<AppendOperands> pointers;
    private final List<Integer> rings;
    private final List<Consumer<List<Call>>> ops = new ArrayList<>();
    private final boolean hasPushes;
    private final boolean hasConditions;
    private final boolean hasResults;

    /** No two requests share a slot. The first are near the table's end, so that runs wrap. */
    private int nextSlot = ResultTable.SLOTS - 5;

    Calls(SplittableRandom random) {
        this.random = random;
        int first = random.nextInt(POINTERS.size());
        pointers = random.nextBoolean() ? POINTERS : POINTERS.subList(first, Math.min(first + 2, POINTERS.size()));
        rings = random.nextBoolean() ? List.of(RING) : List.of(RING, OTHER_RING);
        hasConditions = random.nextBoolean();
        hasResults = random.nextBoolean();
        hasPushes = random.nextBoolean();
        if (hasPushes) {
            ops.addAll(List.of(this::addRunOfPushes, this::addRunOfPushes));
        }
        if (random.nextBoolean()) {
            ops.add(this::addRunOfAdds);
        }
        if (random.nextBoolean()) {
            ops.add(calls -> calls.add(guarded()));
        }
        if (ops.isEmpty() || random.nextInt(4) > 0) {
            ops.addAll(List.of(this::addRunOfAppends, this::addRunOfAppends, calls -> calls.add(scatter())));
        }
    }

    boolean hasPushes() {
        return hasPushes;
    }

    List<Call> batch() {
        List<Call> calls = new ArrayList<>();
        for (int left = random.nextInt(5); left > 0; left--) {
            int first = calls.size();
            if (random.nextInt(6) == 0) {
                calls.add(FLUSH);
                addPrefixes(calls.subList(first, calls.size()));
            } else {
                pick(ops).accept(calls);
                addPrefixes(calls.subList(first, calls.size()));
                if (random.nextInt(6) == 0) {
                    calls.set(first, fenced(calls.get(first)));
                }
            }
        }
        return calls;
    }

    private void addPrefixes(List<Call> run) {
        if (hasConditions) {
            run.replaceAll(call -> random.nextInt(3) == 0 ? conditional(call) : call);
        }
        if (hasResults && random.nextInt(3) > 0) {
            run.replaceAll(call -> random.nextInt(8) > 0 ? asking(call) : call);
        }
    }

    private Call conditional(Call call) {
        Place word = random.nextInt(30) == 0 ? pick(BAD_WORDS) : word();
        if (call instanceof Call.Scatter(List<Call.Entry> entries) && !entries.isEmpty() && random.nextBoolean()) {
            word = new Place(entries.getFirst().region(), entries.getFirst().offset() & -Long.BYTES);
        }
        return Call.when(word.generation(), word.offset(), random.nextInt(3) > 0 ? 0 : random.nextInt(6), call);
    }

    private Call asking(Call call) {
        nextSlot = ResultTable.after(nextSlot, 1);
        return Call.asking(nextSlot, call);
    }

    boolean hasResults() {
        return hasResults;
    }

    /** A ring's name. */
    int ring() {
        return pick(rings);
    }

    /** A word that requests use, by its region's name. */
    Place word() {
        AppendOperands pointer = pick(pointers);
        return random.nextInt(3) == 0 ? pick(GUARDS) : new Place(pointer.pointerRegion(), pointer.pointerOffset());
    }

    private void addRunOfPushes(List<Call> calls) {
        int ring = random.nextInt(40) == 0 ? pick(List.of(DATA, NEVER_MADE)) : ring();
        int length = random.nextInt(random.nextBoolean() ? 9 : LARGEST_RECORD + 1);
        for (int left = random.nextInt(1, 4); left > 0; left--) {
            calls.add(Call.push(ring, payload(length + random.nextInt(2))));
        }
    }

    private void addRunOfAdds(List<Call> calls) {
        for (int left = random.nextInt(1, 5); left > 0; left--) {
            Place word = random.nextInt(40) == 0 ? pick(BAD_WORDS) : word();
            long value = random.nextInt(20) == 0 ? random.nextLong() : random.nextInt(-3, 6);
            calls.add(Call.add(word.generation(), word.offset(), value));
        }
    }

    /** Mostly a row in two pieces, the second first. */
    private Call guarded() {
        if (random.nextInt(3) == 0) {
            Place guard = random.nextInt(15) == 0 ? pick(BAD_WORDS) : word();
            return new Call.Guarded(guard.generation(), guard.offset(), scatter());
        }
        Place guard = pick(GUARDS);
        long row = guard.offset() + Long.BYTES;
        return Call.guarded(
                guard.generation(), guard.offset(), entry(DATA, row + 3, payload(5)), entry(DATA, row, payload(4)));
    }

    private void addRunOfAppends(List<Call> calls) {
        AppendOperands pointer = pick(random.nextInt(30) == 0 ? BAD_POINTERS : pointers);
        int length = random.nextInt(6);
        for (int left = random.nextInt(1, 4); left > 0; left--) {
            calls.add(append(pointer, payload(length)));
        }
    }

    private Call.Scatter scatter() {
        List<Call.Entry> entries = new ArrayList<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            AppendOperands pointer = pick(pointers);
            entries.add(
                    switch (random.nextInt(24)) {
                        case 0 -> entry(random.nextBoolean() ? RING : NEVER_MADE, 0, "x");
                        case 1, 2 -> entry(TAILS, random.nextInt(REGION_BYTES), payload(random.nextInt(4)));
                        case 3, 4, 5, 6, 7, 8, 9 ->
                            entry(pointer.pointerRegion(), pointer.pointerOffset(), Call.word(random.nextInt(12)));
                        default -> entry(DATA, random.nextInt(REGION_BYTES), payload(random.nextInt(12)));
                    });
        }
        return new Call.Scatter(entries);
    }

    private String payload(int length) {
        char[] letters = new char[length];
        for (int i = 0; i < length; i++) {
            letters[i] = (char) random.nextInt('a', 'z' + 1);
        }
        return new String(letters);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
