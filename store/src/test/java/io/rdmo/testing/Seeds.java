package io.rdmo.testing;

import java.util.Random;

/** Prints each seed, which {@code -Drdmo.seed} sets. It repeats a test's choices, though not the kernel's scheduling. */
public final class Seeds {
    private Seeds() {}

    public static long next(String test) {
        long seed = Long.getLong("rdmo.seed", new Random().nextLong());
        IO.println(test + ": -Drdmo.seed=" + seed);
        return seed;
    }
}
