package io.rdmo.simulator;

import io.rdmo.internal.harness.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Cuts a failing program down until it passes without any one action, and without any one call of a batch. */
final class Shrinker {
    private static final int OTHER_SEEDS = 40;

    private Shrinker() {}

    /** To leave out an action shifts every later random choice, so other seeds' choices may need fewer. */
    static Program shrink(Program failing, Predicate<Program> fails) {
        Program shortest = shrinkUnderItsSeed(failing, fails);
        for (long seed = 0; seed < OTHER_SEEDS; seed++) {
            Program reseeded =
                    new Program(seed, failing.memory(), failing.durability(), failing.endpoints(), shortest.actions());
            Program shrunk = fails.test(reseeded) ? shrinkUnderItsSeed(reseeded, fails) : shortest;
            shortest = shrunk.actions().size() < shortest.actions().size() ? shrunk : shortest;
        }
        return shortest;
    }

    private static Program shrinkUnderItsSeed(Program failing, Predicate<Program> fails) {
        Program program = failing;
        for (Program before = null; !program.equals(before); ) {
            before = program;
            program = program.with(shorten(program.actions(), actions -> fails.test(failing.with(actions))));
            for (int i = 0; i < program.actions().size(); i++) {
                program = shortenBatch(program, i, fails);
            }
        }
        return program;
    }

    private static Program shortenBatch(Program program, int index, Predicate<Program> fails) {
        if (!(program.actions().get(index) instanceof Action.Send send)) {
            return program;
        }
        return withCalls(program, index, shorten(send.calls(), calls -> fails.test(withCalls(program, index, calls))));
    }

    private static Program withCalls(Program program, int index, List<Call> calls) {
        List<Action> actions = new ArrayList<>(program.actions());
        Action.Send send = (Action.Send) actions.get(index);
        actions.set(index, new Action.Send(send.endpoint(), calls, send.fate()));
        return program.with(actions);
    }

    /** Tries to leave out each half, then each quarter, and so on down to each item. */
    private static <T> List<T> shorten(List<T> items, Predicate<List<T>> fails) {
        List<T> kept = items;
        for (int span = Integer.highestOneBit(items.size()); span > 0; span /= 2) {
            for (int end = kept.size(); end > 0; end -= span) {
                List<T> fewer = new ArrayList<>(kept);
                fewer.subList(Math.max(0, end - span), end).clear();
                kept = fails.test(fewer) ? fewer : kept;
            }
        }
        return kept;
    }
}
