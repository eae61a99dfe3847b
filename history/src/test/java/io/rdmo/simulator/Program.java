package io.rdmo.simulator;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.harness.MemoryKind;
import java.util.List;
import java.util.stream.Collectors;

/**
 * All that decides a simulation.
 *
 * @param seed decides the rest: when each transfer lands, and what a failure takes
 */
record Program(long seed, MemoryKind memory, Durability durability, int endpoints, List<Action> actions) {
    Program with(List<Action> others) {
        return new Program(seed, memory, durability, endpoints, List.copyOf(others));
    }

    /** One action a line, with the bytes that would not print as escapes. */
    @Override
    public String toString() {
        return memory + " memory, " + durability + ", " + endpoints + " endpoints, " + actions.size() + " actions:"
                + actions.stream()
                        .map(action -> "\n  " + escape(action.toString()))
                        .collect(Collectors.joining());
    }

    private static String escape(String text) {
        return text.chars()
                .mapToObj(c -> c >= ' ' && c <= '~' ? Character.toString(c) : "\\" + Integer.toOctalString(c))
                .collect(Collectors.joining());
    }
}
