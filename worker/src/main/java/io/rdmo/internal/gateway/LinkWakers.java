package io.rdmo.internal.gateway;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The links that write to each target, for its engine to wake when it has run their requests. Any thread may use it. */
public final class LinkWakers {
    /** Those of one target. */
    public static final class OfTarget {
        private volatile Runnable[] all = {};

        private void add(Runnable watcher) {
            all = Stream.concat(Arrays.stream(all), Stream.of(watcher))
                    .distinct()
                    .toArray(Runnable[]::new);
        }

        private void remove(Runnable watcher) {
            all = Arrays.stream(all).filter(other -> !other.equals(watcher)).toArray(Runnable[]::new);
        }

        public boolean isEmpty() {
            return all.length == 0;
        }

        /** Follows a group. */
        public void wake() {
            for (Runnable watcher : all) {
                watcher.run();
            }
        }
    }

    private final Map<String, OfTarget> targets = new HashMap<>();
    private final Set<String> served = new HashSet<>();

    /** For the target's engine, until {@link #forget}. */
    public synchronized OfTarget of(String target) {
        served.add(target);
        return targets.computeIfAbsent(target, _ -> new OfTarget());
    }

    public synchronized void forget(String target) {
        served.remove(target);
        targets.computeIfPresent(target, (_, links) -> links.isEmpty() ? null : links);
    }

    synchronized void add(String target, Runnable watcher) {
        targets.computeIfAbsent(target, _ -> new OfTarget()).add(watcher);
    }

    synchronized void remove(Runnable watcher) {
        targets.values().forEach(target -> target.remove(watcher));
        targets.entrySet().removeIf(entry -> entry.getValue().isEmpty() && !served.contains(entry.getKey()));
    }
}
