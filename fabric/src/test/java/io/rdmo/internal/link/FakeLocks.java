package io.rdmo.internal.link;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Both sides of a challenge, in a module that has no directory. */
final class FakeLocks implements Challenge.Prover, Challenge.Verifier {
    private final Set<Long> held = ConcurrentHashMap.newKeySet();

    @Override
    public Closeable lock(Path directory, long number) {
        held.add(number);
        return () -> held.remove(number);
    }

    @Override
    public Path directory() {
        return Path.of("/");
    }

    @Override
    public boolean isWriteLocked(long number) {
        return held.contains(number);
    }
}
