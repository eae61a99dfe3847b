package io.rdmo.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.testing.Race;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * No wake-up is lost. A real sleeper looks again every 100 ms, which would hide a loss, so the promise is tested in two
 * halves that have no such timeout: a ring changes the word under any sleeper that missed its store, and it wakes
 * whoever is asleep on the word.
 */
class FutexWordRaceTest {
    private static final int WORD = 0;
    private static final int CONDITION = 256;
    private static final int STARTED = 512;
    private static final int RUNG = 768;
    private static final int SLEEPER = 1;
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;

    /** Each side waits up to this many steps, at random, so that the two slide past each other. */
    private static final int JITTER = 256;

    private static final long GRACE_NANOS = 10_000;

    private final MemorySegment bytes = Arena.ofAuto().allocate(1024, 64);
    private final FutexWord signal = new FutexWord(bytes, WORD);
    private final FutexWord unfenced = FutexWord.unfenced(bytes, WORD);

    @Tag("slow")
    @Test
    void aSleeperEitherSeesTheStoreOrHasItsWordChanged() throws Exception {
        race(2_000, signal, 0, signal::ring);
    }

    @Test
    void theGraceOfAnUnfencedSignalsSleeperMakesUpForTheFence() throws Exception {
        race(2_000, unfenced, GRACE_NANOS, unfenced::ring);
    }

    @Test
    void anUnfencedSignalsSleeperLooksThroughAGraceBeforeItGivesUp() {
        List<Long> looks = new ArrayList<>();
        long start = System.nanoTime();
        unfenced.await(() -> !looks.add(System.nanoTime() - start), 0, 0);
        assertThat(looks.getLast() - looks.getFirst()).isGreaterThanOrEqualTo(GRACE_NANOS);
    }

    @Tag("slow")
    @Test
    void aRingWithoutAFenceIsCaughtIfItsSleeperGivesNoGrace() {
        assertThatThrownBy(() -> race(Integer.MAX_VALUE, signal, 0, unfenced::ring))
                .hasMessageContaining("lost its wake-up");
    }

    /** Runs until both have happened that often: the store came between the sleeper's two looks, and after both. */
    private void race(long meetings, FutexWord sleptOn, long graceNanos, Runnable ring) throws Exception {
        Race.run(race -> ringEachRound(race, graceNanos, ring), race -> {
            SplittableRandom random = new SplittableRandom(2);
            long justInTime = 0;
            long tooLate = 0;
            for (long round = 1; Math.min(justInTime, tooLate) < Race.scaled(meetings) && race.isOn(); round++) {
                long current = round;
                int[] looks = new int[1];
                Atomics.releaseInt(bytes, WORD, 0);
                Atomics.releaseLong(bytes, STARTED, round);
                dawdle(random);
                // With no time to wait, it returns false just where it would have gone to sleep.
                boolean sawStore = sleptOn.await(
                        () -> {
                            looks[0]++;
                            return Atomics.acquireLong(bytes, CONDITION) == current;
                        },
                        0,
                        0);
                if (race.until(() -> Atomics.acquireLong(bytes, RUNG) == current)
                        && !sawStore
                        && Atomics.acquireInt(bytes, WORD) == SLEEPER) {
                    throw new AssertionError("the sleeper of round " + round + " lost its wake-up");
                }
                justInTime += sawStore && looks[0] > 1 ? 1 : 0;
                tooLate += sawStore ? 0 : 1;
            }
        });
    }

    private void ringEachRound(Race race, long graceNanos, Runnable ring) {
        SplittableRandom random = new SplittableRandom(1);
        while (race.until(() -> Atomics.acquireLong(bytes, STARTED) > Atomics.acquireLong(bytes, RUNG))) {
            long round = Atomics.acquireLong(bytes, STARTED);
            // Every other store aims at the end of the grace, and the rest at its start.
            long late = round % 2 * graceNanos;
            for (long start = System.nanoTime(); late > 0 && System.nanoTime() - start < late + round % 1000; ) {
                Thread.onSpinWait();
            }
            dawdle(random);
            Atomics.releaseLong(bytes, CONDITION, round);
            ring.run();
            Atomics.releaseLong(bytes, RUNG, round);
        }
    }

    private void dawdle(SplittableRandom random) {
        for (int steps = random.nextInt(JITTER); steps > 0; steps--) {
            Atomics.acquireLong(bytes, STARTED);
        }
    }

    @Test
    void aRingWakesASleeperThatWouldNeverLookAgain() throws Exception {
        AtomicLong woken = new AtomicLong();
        Race.run(
                race -> {
                    for (long round = 1; race.isOn(); round++) {
                        Atomics.releaseLong(bytes, STARTED, round);
                        int word = Atomics.orInt(bytes, WORD, SLEEPER);
                        while (Atomics.acquireLong(bytes, CONDITION) < round) {
                            if (Libc.futex(bytes.address() + WORD, FUTEX_WAIT, word, 0) == 0) {
                                woken.incrementAndGet();
                            }
                            word = Atomics.orInt(bytes, WORD, SLEEPER);
                        }
                    }
                },
                race -> {
                    try {
                        for (long round = 1; woken.get() < Race.scaled(1_000) && race.isOn(); round++) {
                            long current = round;
                            race.until(() -> Atomics.acquireLong(bytes, STARTED) == current);
                            LockSupport.parkNanos(round % 2);
                            Atomics.releaseLong(bytes, CONDITION, round);
                            signal.ring();
                        }
                    } finally {
                        Atomics.releaseLong(bytes, CONDITION, Long.MAX_VALUE);
                        signal.ring();
                        Libc.futex(bytes.address() + WORD, FUTEX_WAKE, 1, 0);
                    }
                });
        assertThat(woken).as("sleeps that a ring ended").hasValueGreaterThanOrEqualTo(Race.scaled(1_000));
    }

    @Test
    void aSleeperOnARelayedWordPassesARingOnToThoseThatWouldNeverLookAgain() throws Exception {
        FutexWord relayed = FutexWord.relayed(bytes, WORD, () -> true);
        int word = Atomics.orInt(bytes, WORD, SLEEPER);
        Runnable sleepForEver = () -> Libc.futex(bytes.address() + WORD, FUTEX_WAIT, word, 0);
        Runnable relay = () -> relayed.await(() -> Atomics.acquireLong(bytes, CONDITION) != 0, 0, Long.MAX_VALUE);
        List<Thread> sleepers = Stream.of(relay, sleepForEver, sleepForEver, sleepForEver)
                .map(Thread.ofPlatform().daemon()::start)
                .toList();
        // Soon, so that the ring comes during the first sleep of the relaying thread.
        await().pollInterval(Duration.ofMillis(1))
                .until(() -> sleepers.stream().allMatch(FutexWordRaceTest::isInFutex));

        relayed.ring();

        try {
            await().until(() -> sleepers.stream().skip(1).noneMatch(Thread::isAlive));
        } finally {
            Atomics.releaseLong(bytes, CONDITION, 1);
            Libc.futex(bytes.address() + WORD, FUTEX_WAKE, Integer.MAX_VALUE, 0);
        }
        sleepers.getFirst().join();
    }

    private static boolean isInFutex(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().startsWith("futex"));
    }
}
