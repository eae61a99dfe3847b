package io.rdmo.internal.gateway;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The links that write to each target, for its engine to wake when it has run their requests. Any thread may use it. */
public final class Watchers {
    /** Those of one target. */
    public static final class OfTarget {
        private volatile Runnable[] all = {};

        synchronized void add(Runnable watcher) {
            all = Stream.concat(Arrays.stream(all), Stream.of(watcher))
                    .distinct()
                    .toArray(Runnable[]::new);
        }

        synchronized void remove(Runnable watcher) {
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

    private final Map<String, OfTarget> targets = new ConcurrentHashMap<>();

    public OfTarget of(String target) {
        return targets.computeIfAbsent(target, _ -> new OfTarget());
    }

    void remove(Runnable watcher) {
        targets.values().forEach(target -> target.remove(watcher));
    }
}
