package io.rdmo.it.simulator;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.word;
import static io.rdmo.it.simulator.Catalogue.DATA;
import static io.rdmo.it.simulator.Catalogue.NEVER_MADE;
import static io.rdmo.it.simulator.Catalogue.REGION_BYTES;
import static io.rdmo.it.simulator.Catalogue.RING;
import static io.rdmo.it.simulator.Catalogue.TAILS;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.it.simulator.Action.Failure;
import io.rdmo.it.simulator.Action.Fate;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Makes a seed's program. The regions are tiny, so that slices fill, payloads overlap and pointers are written over
 * all the time. Each seed has its own mix of troubles, and leaves some out: a run with all of them gets nowhere deep.
 */
final class Generator {
    private static final List<AppendOperands> POINTERS = List.of(
            new AppendOperands(TAILS, 0, DATA, 0, REGION_BYTES),
            new AppendOperands(TAILS, 8, DATA, 40, 24),
            new AppendOperands(TAILS, 16, TAILS, 24, 72),
            new AppendOperands(TAILS, 32, TAILS, 17, 60),
            new AppendOperands(DATA, 88, DATA, 64, 32));
    private static final List<AppendOperands> BAD_POINTERS = List.of(
            new AppendOperands(TAILS, 4, DATA, 0, REGION_BYTES),
            new AppendOperands(TAILS, 0, DATA, 1, REGION_BYTES),
            new AppendOperands(NEVER_MADE, 0, DATA, 0, REGION_BYTES),
            new AppendOperands(TAILS, 0, RING, 0, REGION_BYTES));

    private final SplittableRandom random;
    private final Durability durability;
    private final int endpoints;
    private final List<AppendOperands> pointers;
    private final List<Action> actions = new ArrayList<>();

    private Generator(long seed) {
        random = new SplittableRandom(seed);
        durability = pick(List.of(Durability.values()));
        endpoints = random.nextInt(1, 5);
        int first = random.nextInt(POINTERS.size());
        pointers = random.nextBoolean() ? POINTERS : POINTERS.subList(first, Math.min(first + 2, POINTERS.size()));
    }

    static Program program(long seed) {
        return new Generator(seed).program();
    }

    private Program program() {
        List<Runnable> troubles = new ArrayList<>(List.of(
                this::fail,
                this::failLater,
                this::failLater,
                () -> actions.add(new Action.LoseConnection()),
                () -> actions.add(new Action.Pause(random.nextInt(endpoints + 1), random.nextInt(3) == 0)),
                this::rewriteWhilePaused,
                this::rewriteAfterFlushes,
                this::rewrite,
                this::changeRegion,
                () -> actions.add(new Action.Withhold(endpoint(), random.nextInt(3) == 0)),
                () -> actions.add(new Action.Rejoin(endpoint())),
                this::loseBatches,
                () -> actions.add(new Action.Retain(random.nextInt(1, 3))),
                () -> send(pick(List.of(Fate.values())))));
        troubles.removeIf(_ -> random.nextInt(3) == 0);
        for (int length = random.nextInt(10, 90); actions.size() < length; ) {
            switch (random.nextInt(10)) {
                case 0, 1, 2 -> send(Fate.LIVES);
                case 3, 4, 5 -> work(4);
                case 6 -> actions.add(new Action.TakeAnswer(endpoint()));
                default -> {
                    if (!troubles.isEmpty()) {
                        pick(troubles).run();
                    }
                }
            }
        }
        return new Program(random.nextLong(), pick(List.of(MemoryKind.values())), durability, endpoints, actions);
    }

    private void work(int mostTurns) {
        actions.add(new Action.Work(random.nextInt(1, mostTurns + 1)));
    }

    private void fail() {
        actions.add(new Action.Fail(failure()));
    }

    /** Often adds more failures close behind, which then strike the recovery. */
    private void failLater() {
        actions.add(new Action.FailLater(failure(), random.nextInt(40)));
        while (random.nextBoolean()) {
            actions.add(new Action.FailLater(failure(), random.nextInt(12)));
        }
    }

    private Failure failure() {
        return durability == Durability.POWER_LOSS && random.nextBoolean() ? Failure.POWER_CUT : Failure.KILL;
    }

    private void rewriteWhilePaused() {
        int endpoint = random.nextBoolean() ? Action.TARGET : endpoint();
        actions.add(new Action.Pause(endpoint, true));
        work(8);
        rewrite();
        actions.add(new Action.Pause(endpoint, false));
    }

    private void rewriteAfterFlushes() {
        for (int endpoint = 1; endpoint <= endpoints; endpoint++) {
            actions.add(new Action.Send(endpoint, List.of(FLUSH), Fate.LIVES));
        }
        if (random.nextInt(8) == 0) {
            loseBatches();
        }
        work(40);
        rewrite();
    }

    private void rewrite() {
        actions.add(new Action.Rewrite(pick(pointers), random.nextInt(8)));
    }

    private void changeRegion() {
        int region = random.nextBoolean() ? TAILS : DATA;
        switch (random.nextInt(6)) {
            case 0 -> actions.add(new Action.Drop(region));
            case 1, 2 -> actions.add(new Action.Make(region));
            default -> actions.add(new Action.Survey());
        }
    }

    private void loseBatches() {
        int count = random.nextInt(1, 4);
        actions.add(
                random.nextInt(4) > 0
                        ? new Action.LoseUnread(endpoint(), count)
                        : new Action.LoseCurrent(endpoint(), count));
    }

    private void send(Fate fate) {
        List<Call> calls = new ArrayList<>();
        for (int left = random.nextInt(5); left > 0; left--) {
            switch (random.nextInt(12)) {
                case 0, 1 -> calls.add(FLUSH);
                case 2 -> calls.add(fenced(scatter()));
                case 3 -> calls.add(fenced(append(pick(pointers), payload(random.nextInt(6)))));
                case 4, 5, 6 -> calls.add(scatter());
                default -> addRunOfAppends(calls);
            }
        }
        actions.add(new Action.Send(endpoint(), calls, fate));
    }

    private void addRunOfAppends(List<Call> calls) {
        AppendOperands pointer = pick(random.nextInt(30) == 0 ? BAD_POINTERS : pointers);
        int length = random.nextInt(6);
        for (int left = random.nextInt(1, 4); left > 0; left--) {
            calls.add(append(pointer, payload(length)));
        }
    }

    private Call scatter() {
        List<Call.Entry> entries = new ArrayList<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            AppendOperands pointer = pick(pointers);
            entries.add(
                    switch (random.nextInt(24)) {
                        case 0 -> entry(random.nextBoolean() ? RING : NEVER_MADE, 0, "x");
                        case 1, 2 -> entry(TAILS, random.nextInt(REGION_BYTES), payload(random.nextInt(4)));
                        case 3, 4, 5, 6, 7, 8, 9 ->
                            entry(pointer.pointerRegion(), pointer.pointerOffset(), word(random.nextInt(12)));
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

    private int endpoint() {
        return random.nextInt(1, endpoints + 1);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
