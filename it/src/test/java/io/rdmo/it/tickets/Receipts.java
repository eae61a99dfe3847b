package io.rdmo.it.tickets;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rdmo.internal.memory.Atomics;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** The results that one taker has collected, by sequence, in a mapped file that outlives its process. */
final class Receipts implements AutoCloseable {
    static final long MISSING = -2;

    /** The taker died between collecting the result and storing it, which no program can do in one step. */
    static final long IN_HAND = -1;

    private static final long FILE_BYTES = 1L << 30;

    private final Arena arena = Arena.ofConfined();
    private final MemorySegment words;

    Receipts(Path folder, int taker) {
        try (RandomAccessFile file =
                new RandomAccessFile(folder.resolve("receipts-" + taker).toFile(), "rw")) {
            words = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES, arena);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    long get(long sequence) {
        return Atomics.acquireLong(words, sequence * Long.BYTES) + MISSING;
    }

    void put(long sequence, long value) {
        Atomics.releaseLong(words, sequence * Long.BYTES, value - MISSING);
    }

    /** How many results the taker's writers have inherited. No request has sequence 0, so its word is free. */
    long inherited() {
        return words.get(JAVA_LONG, 0);
    }

    void addInherited(int count) {
        words.set(JAVA_LONG, 0, inherited() + count);
    }

    @Override
    public void close() {
        arena.close();
    }
}
