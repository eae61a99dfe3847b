package io.rdmo.simulator;

import io.rdmo.internal.harness.Wiring;
import java.util.Optional;

/** A seed that breaks a promise, and a short program that breaks the same one. */
record Finding(long seed, Program shrunk, Violation violation) {
    /** Runs that many seeds, and stops at the first that fails. */
    static Optional<Finding> search(long firstSeed, long seeds, Wiring wiring) {
        for (long seed = firstSeed; seed < firstSeed + seeds; seed++) {
            Program program = Generator.program(seed);
            Violation violation = new Simulation(program, wiring).run();
            if (violation != null) {
                Program shrunk = Shrinker.shrink(program, shorter -> breaks(violation.promise, shorter, wiring));
                return Optional.of(new Finding(seed, shrunk, new Simulation(shrunk, wiring).run()));
            }
        }
        return Optional.empty();
    }

    private static boolean breaks(Promise promise, Program program, Wiring wiring) {
        Violation violation = new Simulation(program, wiring).run();
        return violation != null && violation.promise == promise;
    }

    @Override
    public String toString() {
        return "seed " + seed + " breaks " + violation.getMessage() + "\nRun it alone with -Drdmo.seed=" + seed
                + " -Drdmo.seeds=1. It shrinks to " + shrunk;
    }
}
