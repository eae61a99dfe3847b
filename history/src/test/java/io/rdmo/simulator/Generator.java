package io.rdmo.simulator;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.word;
import static io.rdmo.simulator.Catalogue.DATA;
import static io.rdmo.simulator.Catalogue.TAILS;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.simulator.Action.Failure;
import io.rdmo.simulator.Action.Fate;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Makes a seed's program. The regions are tiny, so that slices fill, payloads overlap and pointers are written over
 * all the time. Each seed has its own mix of troubles, and leaves some out: a run with all of them gets nowhere deep.
 */
final class Generator {
    private final SplittableRandom random;
    private final Durability durability;
    private final int endpoints;
    private final Calls calls;
    private final List<Action> actions = new ArrayList<>();

    private Generator(long seed) {
        random = new SplittableRandom(seed);
        durability = pick(List.of(Durability.values()));
        endpoints = random.nextInt(1, 5);
        calls = new Calls(random);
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
                this::grow,
                this::changeReader,
                () -> actions.add(new Action.Withhold(endpoint(), random.nextInt(3) == 0)),
                () -> actions.add(new Action.Rejoin(endpoint())),
                this::loseBatches,
                () -> actions.add(new Action.Retain(random.nextInt(1, 3))),
                () -> send(pick(List.of(Fate.values())))));
        troubles.removeIf(_ -> random.nextInt(3) == 0);
        for (int length = random.nextInt(10, 90); actions.size() < length; ) {
            switch (random.nextInt(calls.hasPushes() ? 12 : 10)) {
                case 0, 1, 2 -> send(Fate.LIVES);
                case 3, 4, 5 -> work(4);
                case 6 -> takeAnswers();
                case 10, 11 -> read();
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

    private void takeAnswers() {
        actions.add(
                calls.hasResults() && random.nextInt(3) > 0
                        ? new Action.Collect(endpoint(), random.nextInt(1, 20), random.nextBoolean())
                        : new Action.TakeAnswer(endpoint()));
    }

    private void grow() {
        actions.add(new Action.Grow(pick(List.of(TAILS, DATA)), random.nextInt(1, 64)));
        if (random.nextBoolean()) {
            send(Fate.LIVES);
            work(4);
        }
        if (random.nextInt(4) > 0) {
            actions.add(new Action.Survey());
        }
    }

    private void changeReader() {
        for (int left = calls.hasPushes() ? 2 : 0; left > 0; left--) {
            int reader = random.nextInt(Readers.NAMED);
            actions.add(
                    random.nextInt(3) == 0
                            ? new Action.DropReader(calls.ring(), reader)
                            : new Action.CreateReader(calls.ring(), reader, random.nextInt(3) == 0));
        }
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
            // With requests in the flush's group, to run that group again would undo the rewrite.
            List<Call> batch = new ArrayList<>(calls.batch());
            batch.add(FLUSH);
            actions.add(new Action.Send(endpoint, batch, Fate.LIVES));
        }
        if (random.nextInt(8) == 0) {
            loseBatches();
        }
        work(40);
        for (int words = random.nextInt(1, 4); words > 0; words--) {
            rewrite();
        }
        if (random.nextBoolean()) {
            fail();
        }
    }

    private void rewrite() {
        Model.Place word = calls.word();
        actions.add(new Action.Rewrite(word.generation(), word.offset(), random.nextInt(8)));
    }

    private void changeRegion() {
        int region = calls.hasPushes() && random.nextInt(3) == 0 ? calls.ring() : pick(List.of(TAILS, DATA));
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
        actions.add(new Action.Send(endpoint(), calls.batch(), fate));
    }

    private void read() {
        // Reader 0 is faster than reader 1, and reader 2 is down until the target is drained.
        Action.Release release = new Action.Release(calls.ring(), random.nextInt(3) / 2, random.nextInt(1, 5));
        actions.add(random.nextInt(3) == 0 ? new Action.ReleaseLater(release, random.nextInt(20)) : release);
        if (random.nextBoolean()) {
            actions.add(new Action.LookForRoom());
        }
    }

    private int endpoint() {
        return random.nextInt(1, endpoints + 1);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
