package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.Buffer;
import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Pieces;
import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.memory.Faults;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reaches remote memory by RMA. A large write goes from its source, which is registered for that write. Everything else
 * goes through the transmit pool: small writes share a buffer, and as many as the provider allows share an operation.
 */
public final class Rma {
    /** Polls the link once, and takes the frames that have arrived meanwhile. */
    @FunctionalInterface
    public interface Waiter {
        void await() throws IOException;
    }

    private final FabricLink link;
    private final Waiter waiter;
    private final Adapter adapter;
    private final long base;
    private final long key;
    private final boolean readsBack;
    private final int bufferBytes;
    private final Pieces pieces;
    private final List<Registration> sources = new ArrayList<>();
    private @Nullable Buffer buffer;

    /** How many bytes of the buffer are filled. {@link #pieces} describes the last bytes, not yet posted. */
    private int filled;

    /** The offset of the last write that no read has followed, or -1. */
    private long unconfirmed = -1;

    private volatile long operations;

    /** @param readsBack whether, on this provider, only a later read shows that writes are in the peer's memory */
    Rma(FabricLink link, MemoryKey memory, boolean readsBack, Waiter waiter) {
        this.waiter = waiter;
        this.readsBack = readsBack;
        this.link = link;
        base = memory.address();
        key = memory.key();
        adapter = link.adapter();
        bufferBytes =
                (int) Math.min(adapter.limits().messageBytes(), adapter.limits().transferBytes()) & -Long.BYTES;
        pieces = adapter.newPieces();
    }

    /** Starts a write, which must not overlap any other write since the last {@link #finish}. */
    public void write(long offset, MemorySegment source, long sourceOffset, long length) throws IOException {
        if (length >= link.smallestLoan()
                && source.isNative()
                && writeInPlace(offset, source.asSlice(sourceOffset, length))) {
            return;
        }
        for (long done = 0; done < length; ) {
            MemorySegment room = room(1);
            int part = (int) Math.min(length - done, bufferBytes - filled);
            MemorySegment.copy(source, sourceOffset + done, room, filled, part);
            // A copy from a file that has been cut short holds stale bytes, which must not be sent.
            Faults.surface();
            addPiece(offset + done, part);
            done += part;
        }
    }

    /** Returns false if the source cannot be registered, as when a device may lock no more memory. */
    private boolean writeInPlace(long offset, MemorySegment source) throws IOException {
        Registration registered;
        try {
            registered = adapter.register(source.asReadOnly(), Access.LOCAL);
        } catch (FabricException cannotRegister) {
            return false;
        }
        sources.add(registered);
        for (long done = 0; done < source.byteSize(); ) {
            long part = Math.min(source.byteSize() - done, adapter.limits().transferBytes());
            if (count(adapter.write(
                    link.peer(), registered, done, base + offset + done, key, part, FabricLink.TRANSFER))) {
                done += part;
            } else {
                waiter.await();
            }
        }
        unconfirmed = offset;
        return true;
    }

    /** Returns once the sources of all writes have been read. */
    public void releaseSources() throws IOException {
        if (!sources.isEmpty()) {
            release();
            awaitTransfers();
            sources.forEach(Registration::close);
            sources.clear();
        }
    }

    /** Whether {@link #writeWord} is atomic, as it is only on an RDMA device. */
    public boolean writesWordsWhole() {
        return adapter.provider().isVerbs();
    }

    public void writeWord(long offset, long value) throws IOException {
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
            waiter.await();
        }
        return claimed;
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
            while (!count(adapter.write(link.peer(), buffer, filled - pieces.bytes(), pieces, FabricLink.TRANSFER))) {
                waiter.await();
            }
            pieces.clear();
        }
    }

    /** How many writes and reads have been started. Any thread may call it. */
    public long operations() {
        return operations;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the link's owner writes it.
    private boolean count(boolean started) {
        if (started) {
            operations++;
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
    public void finish() throws IOException {
        release();
        if (readsBack && unconfirmed >= 0) {
            try (Buffer ignored = claim()) {
                startRead(ignored, 0, unconfirmed, 1);
            }
            unconfirmed = -1;
        }
        awaitTransfers();
    }

    private void awaitTransfers() throws IOException {
        while (link.isTransferring()) {
            waiter.await();
        }
    }

    /** Reads the words at the first {@code count} offsets, with the reads in flight together. */
    public void readWords(long[] offsets, long[] values, int count) throws IOException {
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

    public void read(long offset, MemorySegment destination) throws IOException {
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
        while (!count(adapter.read(link.peer(), into, place, base + offset, key, length, FabricLink.TRANSFER))) {
            waiter.await();
        }
    }
}
