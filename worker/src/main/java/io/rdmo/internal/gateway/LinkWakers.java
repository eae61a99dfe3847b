package io.rdmo.internal.gateway;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The links that write to each target, which its engine wakes when it has run their requests. Thread-safe. */
public final class LinkWakers {
    public static final class OfTarget {
        private volatile Runnable[] all = {};
        private volatile @Nullable EngineTurn turn;

        private void add(Runnable waker) {
            all = Stream.concat(Arrays.stream(all), Stream.of(waker)).distinct().toArray(Runnable[]::new);
        }

        private void remove(Runnable waker) {
            all = Arrays.stream(all).filter(other -> !other.equals(waker)).toArray(Runnable[]::new);
        }

        /** Lets links run the turns of the target's newest engine. */
        public void offer(EngineTurn engine) {
            turn = engine;
        }

        /** Returns the engine's turn, which the caller must then run, or null if the engine has to be rung. */
        @Nullable
        EngineTurn takeTurn() {
            EngineTurn engine = turn;
            return engine != null && engine.tryTake() ? engine : null;
        }

        public boolean isEmpty() {
            return all.length == 0;
        }

        /** The engine calls this after each group. */
        public void wake() {
            for (Runnable waker : all) {
                waker.run();
            }
        }
    }

    private final Map<String, OfTarget> targets = new HashMap<>();
    private final Set<String> served = new HashSet<>();

    /** Returns the target's wakers for its engine. They stay registered until {@link #forget}. */
    public synchronized OfTarget of(String target) {
        served.add(target);
        return targets.computeIfAbsent(target, _ -> new OfTarget());
    }

    public synchronized void forget(String target) {
        served.remove(target);
        targets.computeIfPresent(target, (_, links) -> links.isEmpty() ? null : links);
    }

    synchronized OfTarget add(String target, Runnable waker) {
        OfTarget links = targets.computeIfAbsent(target, _ -> new OfTarget());
        links.add(waker);
        return links;
    }

    synchronized void remove(Runnable waker) {
        targets.values().forEach(target -> target.remove(waker));
        targets.entrySet().removeIf(entry -> entry.getValue().isEmpty() && !served.contains(entry.getKey()));
    }
}
