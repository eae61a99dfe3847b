package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.Buffer;
import io.rdmo.internal.fabric.Pieces;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads of one remote region, through the transmit pool, so that nothing else has to be registered. Small
 * writes share a buffer, and as many as the provider allows share an operation. Only the link's thread uses this class.
 */
final class Rma {
    private final Link link;
    private final Adapter adapter;
    private final long base;
    private final long key;
    private final boolean readsBack;
    private final int bufferBytes;
    private final Pieces pieces;
    private final long[] oneOffset = new long[1];
    private final long[] oneValue = new long[1];
    private @Nullable Buffer buffer;

    /** How many bytes of the buffer are filled. {@link #pieces} describes the last bytes, not yet posted. */
    private int filled;

    /** The offset of the last write that no read has followed, or -1. */
    private long unconfirmed = -1;

    private volatile long operations;

    /** @param readsBack whether, on this provider, only a later read shows that writes are in the peer's memory */
    Rma(Link link, long base, long key, boolean readsBack) {
        this.readsBack = readsBack;
        this.link = link;
        this.base = base;
        this.key = key;
        adapter = link.adapter();
        bufferBytes =
                (int) Math.min(adapter.limits().messageBytes(), adapter.limits().transferBytes()) & -Long.BYTES;
        pieces = adapter.newPieces();
    }

    long operations() {
        return operations;
    }

    /** Starts a write, which must not overlap any other write since the last {@link #finish}. */
    void write(long offset, MemorySegment source, long sourceOffset, long length) throws IOException {
        for (long done = 0; done < length; ) {
            MemorySegment room = room(1);
            int part = (int) Math.min(length - done, bufferBytes - filled);
            MemorySegment.copy(source, sourceOffset + done, room, filled, part);
            addPiece(offset + done, part);
            done += part;
        }
    }

    void writeWord(long offset, long value) throws IOException {
        room(Long.BYTES).set(I64, filled, value);
        addPiece(offset, Long.BYTES);
    }

    private MemorySegment room(int least) throws IOException {
        if (bufferBytes - filled < least) {
            release();
        }
        Buffer current = buffer != null ? buffer : claim();
        buffer = current;
        return current.bytes();
    }

    private Buffer claim() throws IOException {
        Buffer claimed;
        while ((claimed = adapter.claim()) == null) {
            await();
        }
        return claimed;
    }

    /** Waits for the link. Throws on an interrupt, so that a silent host cannot delay a stopping worker for a lease. */
    void await() throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("the worker is stopping");
        }
        link.await(Link.QUIET_TICK_NANOS);
    }

    private void addPiece(long offset, int length) throws IOException {
        pieces.add(base + offset, key, length);
        filled += length;
        unconfirmed = offset;
        if (pieces.isFull()) {
            post();
        }
    }

    private void post() throws IOException {
        if (buffer != null && pieces.count() > 0) {
            while (!count(adapter.write(link.peer(), buffer, filled - pieces.bytes(), pieces, Link.TRANSFER))) {
                await();
            }
            pieces.clear();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    void countOperation() {
        operations++;
    }

    private boolean count(boolean started) {
        if (started) {
            countOperation();
        }
        return link.started(started);
    }

    private void release() throws IOException {
        post();
        if (buffer != null) {
            buffer.close();
            buffer = null;
            filled = 0;
        }
    }

    /** Returns once every operation is delivered. */
    void finish() throws IOException {
        release();
        if (readsBack && unconfirmed >= 0) {
            try (Buffer ignored = claim()) {
                startRead(ignored, 0, unconfirmed, 1);
            }
            unconfirmed = -1;
        }
        while (link.isTransferring()) {
            await();
        }
    }

    /** Reads the words at the first {@code count} offsets, with the reads in flight together. */
    void readWords(long[] offsets, long[] values, int count) throws IOException {
        for (int first = 0; first < count; first += bufferBytes / Long.BYTES) {
            int words = Math.min(count - first, bufferBytes / Long.BYTES);
            try (Buffer into = claim()) {
                for (int i = 0; i < words; i++) {
                    startRead(into, (long) i * Long.BYTES, offsets[first + i], Long.BYTES);
                }
                finish();
                MemorySegment.copy(into.bytes(), I64, 0, values, first, words);
            }
        }
    }

    long readWord(long offset) throws IOException {
        oneOffset[0] = offset;
        readWords(oneOffset, oneValue, 1);
        return oneValue[0];
    }

    void read(long offset, MemorySegment destination) throws IOException {
        for (long done = 0; done < destination.byteSize(); done += bufferBytes) {
            long part = Math.min(destination.byteSize() - done, bufferBytes);
            try (Buffer into = claim()) {
                startRead(into, 0, offset + done, part);
                finish();
                MemorySegment.copy(into.bytes(), 0, destination, done, part);
            }
        }
    }

    private void startRead(Buffer into, long place, long offset, long length) throws IOException {
        while (!count(adapter.read(link.peer(), into, place, base + offset, key, length, Link.TRANSFER))) {
            await();
        }
    }
}
