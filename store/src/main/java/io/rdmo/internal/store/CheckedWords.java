package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RawMemory;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Stores values in a mapped file, correcting one flipped bit in each word and detecting worse damage. Thread-safe.
 *
 * <p>A stored word is {@code 65277 * payload + 3} for a payload of 48 bits, which is known as an AN code. Each word
 * carries its whole check and is stored in one step, so neither a kill nor a write-back of the page can tear a word. A
 * 64-bit value takes a cell of two words:
 *
 * <pre>
 *  0  payload: bits 0 to 46 of the value; in bit 47, which slot of the next word has the rest
 *  8  payload: two slots of 17 bits, each for bits 47 to 63 of a value
 * </pre>
 *
 * A change of the high bits goes to the spare slot first, so the store to the first word always commits the value. A
 * word that cannot be corrected throws an {@link UncheckedIOException}, whose cause is {@link Damage}.
 */
public class CheckedWords {
    static final int CELL_BYTES = 16;
    /** How many bytes of an array one word holds. */
    static final int PAYLOAD_BYTES = 6;

    private static final int PAYLOAD_BITS = PAYLOAD_BYTES * Byte.SIZE;
    private static final int LOW_BITS = PAYLOAD_BITS - 1;
    private static final long LOW_MASK = (1L << LOW_BITS) - 1;
    private static final int HIGH_BITS = Long.SIZE - LOW_BITS;
    private static final long HIGH_MASK = (1L << HIGH_BITS) - 1;

    /** The largest 16-bit factor for which no change to two bits, or to one byte, looks like a change to one bit. */
    private static final long FACTOR = 65_277;
    /** The factor's inverse modulo 2^64, which maps the factor's multiples, and nothing else, to numbers of 48 bits. */
    private static final long INVERSE = 0xEACE_8EFA_A797_8E55L;
    /** Keeps a word of all zeros or all ones more than a bit away from any valid word. */
    private static final long BIAS = 3;

    private final Path file;
    private final MemorySegment mapped;
    private final @Nullable String wayOut;

    public CheckedWords(Path file, MemorySegment mapped) {
        this(file, mapped, null);
    }

    /** @param wayOut what to do about damage, or null for the advice of {@link Damage#explain} */
    CheckedWords(Path file, MemorySegment mapped, @Nullable String wayOut) {
        this.file = file;
        this.mapped = mapped;
        this.wayOut = wayOut;
    }

    /** The whole file, for its parts that are not checked. */
    MemorySegment bytes() {
        return mapped;
    }

    /** Forces the file. A failure is an {@link UncheckedIOException} whose cause is a {@link FailedForce}. */
    void force() {
        try {
            bytes().force();
        } catch (UncheckedIOException e) {
            throw FailedForce.of(file, e);
        }
    }

    /** Loads a cell's value with acquire order. */
    public long get(int cell) {
        MemorySegment bytes = bytes();
        long low;
        long slots;
        do {
            low = load(bytes, cell);
            slots = load(bytes, cell + Long.BYTES);
        } while (low != load(bytes, cell));
        return join(low, slots);
    }

    /** Stores a cell's value with release order. Writers may race only if their values agree in the high 17 bits. */
    public void set(int cell, long value) {
        long slot = load(mapped, cell) >>> LOW_BITS;
        long slots = load(mapped, cell + Long.BYTES);
        long high = value >>> LOW_BITS;
        if (high != high(slots, slot)) {
            long kept = slots & (HIGH_MASK << (slot * HIGH_BITS));
            slot ^= 1;
            store(cell + Long.BYTES, kept | (high << (slot * HIGH_BITS)));
        }
        store(cell, (slot << LOW_BITS) | (value & LOW_MASK));
    }

    /** A cell that one thread sets very often. Setting takes one store while the value's high bits stay the same. */
    final class BusyCell {
        private final int cell;
        private final long address;
        private long high = -1;

        /** The stored word minus {@code value * FACTOR}, which is constant for values with the current high bits. */
        private long addend;

        BusyCell(int cell) {
            this.cell = cell;
            address = mapped.address() + cell;
        }

        /** The caller keeps the file mapped. */
        void set(long value) {
            if (value >>> LOW_BITS == high) {
                RawMemory.releaseLong(address, value * FACTOR + addend);
            } else {
                CheckedWords.this.set(cell, value);
                high = value >>> LOW_BITS;
                addend = encode(load(mapped, cell)) - value * FACTOR;
            }
        }
    }

    /** Changes the low 47 bits of a cell's value in one atomic step, and returns the new value. */
    long update(int cell, LongUnaryOperator change) {
        while (true) {
            long low = load(mapped, cell);
            long slots = load(mapped, cell + Long.BYTES);
            long changed = (low & ~LOW_MASK) | (change.applyAsLong(join(low, slots)) & LOW_MASK);
            if (Atomics.swapLong(mapped, cell, encode(low), encode(changed))) {
                return join(changed, slots);
            }
        }
    }

    /** Stores an array's first {@code length} bytes, in whole words. The array's length must be a multiple of 6. */
    void setBytes(int offset, byte[] source, int length) {
        for (int at = 0, word = offset; at < length; at += PAYLOAD_BYTES, word += Long.BYTES) {
            long payload = 0;
            for (int i = 0; i < PAYLOAD_BYTES; i++) {
                payload |= Byte.toUnsignedLong(source[at + i]) << (i * Byte.SIZE);
            }
            store(word, payload);
        }
    }

    /** Fills an array whose length is a multiple of 6. */
    void getBytes(int offset, byte[] into) {
        MemorySegment bytes = bytes();
        for (int at = 0, word = offset; at < into.length; at += PAYLOAD_BYTES, word += Long.BYTES) {
            long payload = load(bytes, word);
            for (int i = 0; i < PAYLOAD_BYTES; i++) {
                into[at + i] = (byte) (payload >>> (i * Byte.SIZE));
            }
        }
    }

    /** Gives every cell in that range the value zero, whatever its words held. */
    public void clear(int start, int end) {
        for (int word = start; word < end; word += Long.BYTES) {
            mapped.set(I64, word, encode(0));
        }
    }

    /** Corrects every word in that range, or throws for the first word that cannot be corrected. */
    public void verify(int start, int end) throws Damage {
        for (int word = start; word < end; word += Long.BYTES) {
            long stored = Atomics.acquireLong(mapped, word);
            if (!isPayload(decode(stored))) {
                correct(mapped, word, stored);
            }
        }
    }

    private long load(MemorySegment bytes, int offset) {
        long stored = Atomics.acquireLong(bytes, offset);
        long payload = decode(stored);
        try {
            return isPayload(payload) ? payload : correct(bytes, offset, stored);
        } catch (Damage damage) {
            throw new UncheckedIOException(damage.getMessage(), damage);
        }
    }

    private long correct(MemorySegment bytes, int offset, long stored) throws Damage {
        for (long bit = 1; bit != 0; bit <<= 1) {
            long payload = decode(stored ^ bit);
            if (isPayload(payload)) {
                if (!bytes.isReadOnly()) {
                    // Compare and swap, so that a newer value from the word's writer is never overwritten.
                    Atomics.swapLong(bytes, offset, stored, stored ^ bit);
                }
                return payload;
            }
        }
        Damage damage = new Damage(file + " is damaged: the word at offset " + offset + " fails its check");
        throw wayOut == null ? damage : new Damage(damage, wayOut);
    }

    private void store(int offset, long payload) {
        Atomics.releaseLong(mapped, offset, encode(payload));
    }

    private static long join(long low, long slots) {
        return (high(slots, low >>> LOW_BITS) << LOW_BITS) | (low & LOW_MASK);
    }

    private static long high(long slots, long slot) {
        return (slots >>> (slot * HIGH_BITS)) & HIGH_MASK;
    }

    private static long encode(long payload) {
        return payload * FACTOR + BIAS;
    }

    private static long decode(long stored) {
        return (stored - BIAS) * INVERSE;
    }

    private static boolean isPayload(long decoded) {
        return decoded >>> PAYLOAD_BITS == 0;
    }
}
