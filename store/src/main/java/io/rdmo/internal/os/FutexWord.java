package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rdmo.internal.memory.Atomics;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A 32-bit word in a shared file, on which any process can sleep until another process rings the word. The low bit is
 * set while someone sleeps, so ringing makes no system call while the other side is busy. Thread-safe.
 *
 * <p>A ringer stores its data and then loads the bit; a sleeper sets the bit and then loads the data. One of them must
 * see the other's store, which takes a full fence in each ring, unless the word is {@linkplain #unfenced unfenced}.
 */
public final class FutexWord {
    /** Sleepers recheck this often, since a process can die after changing the data and before ringing. */
    private static final int LONGEST_SLEEP_MILLIS = 100;

    private static final int SLEEPER = 1;
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;
    private static final int TIMESPEC_BYTES = 16;
    private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_POLL_NANOS = 16 * MILLISECOND;

    /** A store leaves its core in well under a microsecond, and at once if its thread is descheduled. */
    private static final long GRACE_NANOS = TimeUnit.MICROSECONDS.toNanos(10);

    private static final int SPINS_PER_CLOCK_READ = 32;
    private static final boolean SPINNING_HELPS = Runtime.getRuntime().availableProcessors() > 1;

    /** A timespec for each whole millisecond, so that sleeping allocates nothing. */
    private static final MemorySegment TIMEOUTS = timeouts();

    private final MemorySegment file;
    private final long offset;
    private final boolean isFenced;
    private final BooleanSupplier isRelayed;

    public FutexWord(MemorySegment file, long offset) {
        this(file, offset, true, () -> false);
    }

    private FutexWord(MemorySegment file, long offset, boolean isFenced, BooleanSupplier isRelayed) {
        this.isRelayed = isRelayed;
        this.file = file;
        this.offset = offset;
        this.isFenced = isFenced;
    }

    /**
     * Creates a word that costs one load to ring while nobody sleeps; sleepers pay instead. A ring can miss a bit that
     * was set while the ringer's store was still leaving its core. A sleeper therefore polls for a grace period after
     * setting the bit. No processor guarantees a limit on that delay, so the first sleep lasts only a millisecond.
     * Every user of the word must create it with this method.
     */
    public static FutexWord unfenced(MemorySegment file, long offset) {
        return new FutexWord(file, offset, false, () -> false);
    }

    /**
     * Creates a word that costs its ringer one wake-up however many sleep: while the condition holds, a ring wakes one
     * sleeper, who wakes the rest. Every sleeper on the word must follow the same rule.
     */
    public static FutexWord relayed(MemorySegment file, long offset, BooleanSupplier condition) {
        return new FutexWord(file, offset, true, condition);
    }

    private static MemorySegment timeouts() {
        MemorySegment table = Arena.global().allocate((LONGEST_SLEEP_MILLIS + 1L) * TIMESPEC_BYTES, Long.BYTES);
        for (long millis = 0; millis <= LONGEST_SLEEP_MILLIS; millis++) {
            table.set(JAVA_LONG, millis * TIMESPEC_BYTES + Long.BYTES, millis * MILLISECOND);
        }
        return table;
    }

    /** Wakes every sleeper. Call this after the release store that the sleepers wait for. */
    public void ring() {
        if (isFenced) {
            // Pairs with the sleeper's atomic OR: either the sleeper sees the data, or this thread sees the bit.
            VarHandle.fullFence();
        }
        int word = Atomics.acquireInt(file, offset);
        if (hasSleeper(word)) {
            wake(word);
        }
    }

    /** The word's address, for a ringer that checks for sleepers itself. */
    public long address() {
        return file.address() + offset;
    }

    public static boolean hasSleeper(int word) {
        return (word & SLEEPER) != 0;
    }

    private void wake(int word) {
        if (Atomics.swapInt(file, offset, word, word + 1)) {
            Libc.futex(address(), FUTEX_WAKE, isRelayed.getAsBoolean() ? 1 : Integer.MAX_VALUE, 0);
        }
    }

    /**
     * Spins and then sleeps until the condition holds. Returns false at the timeout, or if the thread is interrupted.
     * With a read-only mapping the thread cannot ask to be woken, so it also polls: after 1 ms, backing off to 16 ms.
     */
    public boolean await(BooleanSupplier condition, long spinNanos, long timeoutNanos) {
        if (condition.getAsBoolean()) {
            return true;
        }
        long start = System.nanoTime();
        while (SPINNING_HELPS && System.nanoTime() - start < Math.min(spinNanos, timeoutNanos)) {
            for (int spins = 0; spins < SPINS_PER_CLOCK_READ; spins++) {
                Thread.onSpinWait();
                if (condition.getAsBoolean()) {
                    return true;
                }
            }
        }
        // Zero means no sleep yet, since a word with its sleeper bit set is never zero.
        int sleptOn = 0;
        for (long poll = MILLISECOND; ; poll = Math.min(2 * poll, LONGEST_POLL_NANOS)) {
            int word = file.isReadOnly() ? Atomics.acquireInt(file, offset) : Atomics.orInt(file, offset, SLEEPER);
            boolean mayBeMissed = !isFenced && word != sleptOn;
            if ((mayBeMissed && holdsWithinGrace(condition)) || condition.getAsBoolean()) {
                return true;
            }
            long left = timeoutNanos - (System.nanoTime() - start);
            if (left <= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            sleep(word, Math.min(left, mayBeMissed ? MILLISECOND : file.isReadOnly() ? poll : left));
            sleptOn = word;
            // Checking before setting the bit again spares the other side a needless wake-up call.
            if (condition.getAsBoolean()) {
                return true;
            }
        }
    }

    private static boolean holdsWithinGrace(BooleanSupplier condition) {
        for (long start = System.nanoTime(); System.nanoTime() - start < GRACE_NANOS; Thread.onSpinWait()) {
            if (condition.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }

    private void sleep(int word, long nanos) {
        if (Thread.currentThread().isVirtual()) {
            // A futex would hold the carrier thread.
            LockSupport.parkNanos(Math.min(nanos, MILLISECOND));
            return;
        }
        long millis = Math.min(Math.ceilDiv(nanos, MILLISECOND), LONGEST_SLEEP_MILLIS);
        Libc.futex(address(), FUTEX_WAIT, word, TIMEOUTS.address() + millis * TIMESPEC_BYTES);
        if (isRelayed.getAsBoolean() && Atomics.acquireInt(file, offset) != word) {
            Libc.futex(address(), FUTEX_WAKE, Integer.MAX_VALUE, 0);
        }
    }
}
