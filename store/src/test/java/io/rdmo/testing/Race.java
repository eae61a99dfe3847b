package io.rdmo.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Races a writer that publishes rounds 1, 2, 3 and so on against a reader. It ends once the two have met often enough,
 * so it cannot pass on threads that merely took turns. {@code -Drdmo.race.scale=100} asks for that many times more.
 *
 * <p>It stands in for jcstress, which runs for a set time and makes new state for each sample. Here the state is files
 * that are made, forced and mapped, so one set of them has to serve every round.
 *
 * <p>x86-64 keeps stores in order, and loads too. There a race shows two accesses written in the wrong order, those
 * that the compiler happens to move, and a missing fence between a store and a load. It cannot be relied on to show a
 * release or an acquire weakened to a plain access, or a missing store-store or load-load fence.
 */
public final class Race {
    private static final long SCALE = Long.getLong("rdmo.race.scale", 1);

    /** How far the writer may run ahead, which bounds what it writes while the reader has no core. */
    private static final int LEAD_ROUNDS = 256;

    private static final int SPINS = 4096;
    private static final long PARK_NANOS = 20_000;

    @FunctionalInterface
    public interface Write {
        void publish(long round) throws Exception;
    }

    @FunctionalInterface
    public interface Acquire {
        long newestRound() throws Exception;
    }

    /** Loads what a round published, and returns the newest round that it is wholly of. */
    @FunctionalInterface
    public interface Load {
        long roundOfData(long acquired) throws Exception;
    }

    @FunctionalInterface
    public interface Side {
        void run(Race race) throws Exception;
    }

    private volatile boolean over;

    private Race() {}

    public static long scaled(long count) {
        return count * SCALE;
    }

    /** For data that each round replaces. A meeting finds a new round acquired, and a later one already begun. */
    public static void overwriting(long meetings, Write write, Acquire acquire, Load load) throws Exception {
        publication(meetings, 1, write, acquire, load);
    }

    /** For data that each round adds to. A meeting finds a new round acquired while the writer is still going. */
    public static void appending(long meetings, Write write, Acquire acquire, Load load) throws Exception {
        publication(meetings, 0, write, acquire, load);
    }

    private static void publication(long meetings, int ahead, Write write, Acquire acquire, Load load)
            throws Exception {
        AtomicLong allowed = new AtomicLong(LEAD_ROUNDS);
        run(
                race -> {
                    for (long round = 1; race.isOn(); round++) {
                        long next = round;
                        if (race.until(() -> next <= allowed.get())) {
                            write.publish(round);
                        }
                    }
                },
                race -> {
                    long met = 0;
                    for (long seen = 0; met < scaled(meetings) && race.isOn(); ) {
                        long round = acquire.newestRound();
                        long data = load.roundOfData(round);
                        if (data < round || round < seen) {
                            throw new AssertionError(
                                    "acquired round " + round + " after " + seen + ", with the data of round " + data);
                        }
                        met += round > seen && round < allowed.get() && data >= round + ahead ? 1 : 0;
                        seen = round;
                        if (allowed.get() - round < LEAD_ROUNDS / 2) {
                            allowed.set(round + LEAD_ROUNDS);
                        }
                    }
                });
    }

    /** Runs the judge on this thread until it returns, and the rival on another until then. Either may fail the race. */
    public static void run(Side rival, Side judge) throws Exception {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "a race needs two cores");
        Race race = new Race();
        FutureTask<Void> task = new FutureTask<>(() -> {
            try {
                rival.run(race);
                return null;
            } finally {
                race.over = true;
            }
        });
        Thread thread = Thread.ofPlatform().name("rival").daemon().start(task);
        boolean wasCutShort;
        try {
            judge.run(race);
            wasCutShort = !race.isOn();
        } finally {
            race.over = true;
            thread.join(Sandbox.PATIENCE);
        }
        task.get(0, TimeUnit.SECONDS);
        assertThat(wasCutShort)
                .as("the race ended before its threads had met enough")
                .isFalse();
    }

    public boolean isOn() {
        return !over && !Thread.currentThread().isInterrupted();
    }

    /** Waits for the other side, and returns false if the race ends first. */
    public boolean until(BooleanSupplier condition) {
        for (int spins = 0; isOn(); spins++) {
            if (condition.getAsBoolean()) {
                return true;
            }
            if (spins > SPINS) {
                // The other side may be waiting for this core.
                LockSupport.parkNanos(PARK_NANOS);
            }
        }
        return false;
    }
}
