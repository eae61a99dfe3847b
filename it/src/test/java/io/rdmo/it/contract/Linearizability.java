package io.rdmo.it.contract;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Searches for one order of a history's calls in which a {@link WordModel} gives every answer that was seen. The order
 * must keep each thread's own order, pipelined calls included, and put no call before one that returned before it began.
 */
final class Linearizability {
    /** A call and its answer, between two readings of one clock. */
    record Event(WordModel.Call call, WordModel.Answer answer, long calledNanos, long returnedNanos) {}

    /** How many of each thread's events have been put in order, and the model after them. */
    private record Prefix(List<Integer> taken, WordModel model) {
        int length() {
            return taken.stream().mapToInt(Integer::intValue).sum();
        }
    }

    private final List<List<Event>> threads;

    /** For each thread and index, the first return among its events from there on, which may return in any order. */
    private final long[][] firstReturns;

    private Linearizability(List<List<Event>> threads) {
        this.threads = threads;
        firstReturns = new long[threads.size()][];
        for (int thread = 0; thread < threads.size(); thread++) {
            List<Event> events = threads.get(thread);
            long[] first = new long[events.size() + 1];
            first[events.size()] = Long.MAX_VALUE;
            for (int index = events.size() - 1; index >= 0; index--) {
                first[index] = Math.min(first[index + 1], events.get(index).returnedNanos);
            }
            firstReturns[thread] = first;
        }
    }

    /** Returns where the longest possible order ends, or empty if the history is linearizable from zeroed memory. */
    static Optional<String> violation(List<List<Event>> threads) {
        return new Linearizability(threads).search();
    }

    private Optional<String> search() {
        int total = threads.stream().mapToInt(List::size).sum();
        Prefix longest = new Prefix(threads.stream().map(_ -> 0).toList(), WordModel.ZEROED);
        Deque<Prefix> open = new ArrayDeque<>(List.of(longest));
        Set<Prefix> seen = new HashSet<>();
        while (!open.isEmpty() && longest.length() < total) {
            Prefix prefix = open.pop();
            longest = prefix.length() > longest.length() ? prefix : longest;
            extensions(prefix).stream().filter(seen::add).forEach(open::push);
        }
        return longest.length() == total ? Optional.empty() : Optional.of(describe(longest));
    }

    private List<Prefix> extensions(Prefix prefix) {
        long deadline = Long.MAX_VALUE;
        for (int thread = 0; thread < threads.size(); thread++) {
            deadline = Math.min(deadline, firstReturns[thread][prefix.taken.get(thread)]);
        }
        List<Prefix> longer = new ArrayList<>();
        for (int thread = 0; thread < threads.size(); thread++) {
            Event next = next(prefix, thread);
            if (next != null && next.calledNanos <= deadline) {
                WordModel.Step step = prefix.model.run(next.call);
                if (step.answer().equals(next.answer)) {
                    List<Integer> taken = new ArrayList<>(prefix.taken);
                    taken.set(thread, taken.get(thread) + 1);
                    longer.add(new Prefix(taken, step.after()));
                }
            }
        }
        return longer;
    }

    private Event next(Prefix prefix, int thread) {
        int index = prefix.taken.get(thread);
        return index < threads.get(thread).size() ? threads.get(thread).get(index) : null;
    }

    private String describe(Prefix longest) {
        StringBuilder text = new StringBuilder("after %d calls the model is %s, and none of these can follow:"
                .formatted(longest.length(), longest.model));
        for (int thread = 0; thread < threads.size(); thread++) {
            if (next(longest, thread) != null) {
                text.append("\nthread %d: %s".formatted(thread, next(longest, thread)));
            }
        }
        return text.toString();
    }
}
