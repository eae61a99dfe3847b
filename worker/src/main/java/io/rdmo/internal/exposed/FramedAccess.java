package io.rdmo.internal.exposed;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.protocol.MemoryFrames;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Reaches remote memory over a socket, with {@link MemoryFrames} that the host carries out in order. */
final class FramedAccess extends MemoryAccess {
    private static final int MAX_WRITE_BYTES = 4 << 20;
    private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

    /** Whether a write has been sent since the last frame that the host answers. */
    private boolean isUnconfirmed;

    // Where the host's next DATA frames go, and how many bytes they still owe.
    private MemorySegment destination = NOTHING;
    private long filled;
    private long owed;

    /** A view of the array that words were last read into, kept so that a fetch allocates nothing. */
    private MemorySegment values = NOTHING;

    FramedAccess(Link link) {
        super(link);
    }

    @Override
    void write(long offset, MemorySegment source, long sourceOffset, long length) throws IOException {
        for (long done = 0; done < length; done += MAX_WRITE_BYTES) {
            awaitRoom();
            int part = (int) Math.min(length - done, MAX_WRITE_BYTES);
            if (part >= link.smallestLoan() && source.isNative()) {
                // The loan ends with releaseSources, or with the link.
                link.lend(MemoryFrames.WRITE, offset + done, NOTHING, 0, source.asSlice(sourceOffset + done, part));
            } else {
                link.send(MemoryFrames.WRITE, offset + done, source, sourceOffset + done, part);
                Faults.surface();
            }
            isUnconfirmed = true;
            countOperation();
        }
    }

    private void awaitRoom() throws IOException {
        if (!link.hasRoom()) {
            link.transmit();
        }
        while (!link.hasRoom()) {
            await(Link.TICK_NANOS);
        }
    }

    @Override
    void releaseSources() throws IOException {
        if (link.isLending()) {
            link.transmit();
        }
        while (link.isLending()) {
            await(Link.TICK_NANOS);
        }
    }

    @Override
    int ask(int type, int length) {
        isUnconfirmed = false;
        return super.ask(type, length);
    }

    @Override
    void readWords(long[] offsets, long[] into, int count) throws IOException {
        for (int first = 0; first < count; first += MemoryFrames.MAX_PART_BYTES / Long.BYTES) {
            int words = Math.min(count - first, MemoryFrames.MAX_PART_BYTES / Long.BYTES);
            int place = link.begin(MemoryFrames.FETCH, 0, words * Long.BYTES);
            MemorySegment.copy(offsets, first, link.outgoing(), I64, place, words);
            countOperation();
        }
        if (count > 0) {
            values = into.equals(values.heapBase().orElse(null)) ? values : MemorySegment.ofArray(into);
            collect(values, (long) count * Long.BYTES);
        }
    }

    @Override
    void read(long offset, MemorySegment into) throws IOException {
        for (long done = 0; done < into.byteSize(); done += MemoryFrames.MAX_PART_BYTES) {
            int place = link.begin(MemoryFrames.READ, offset + done, Long.BYTES);
            link.outgoing().set(I64, place, Math.min(into.byteSize() - done, MemoryFrames.MAX_PART_BYTES));
            countOperation();
        }
        collect(into, into.byteSize());
    }

    private void collect(MemorySegment into, long length) throws IOException {
        destination = into;
        filled = 0;
        owed = length;
        while (owed > 0) {
            await(Link.TICK_NANOS);
        }
        destination = NOTHING;
    }

    @Override
    void hear(Frame frame) throws IOException {
        if (frame.type() == MemoryFrames.DATA && frame.length() <= owed) {
            MemorySegment.copy(frame.bytes(), frame.start(), destination, filled, frame.length());
            filled += frame.length();
            owed -= frame.length();
        } else {
            super.hear(frame);
        }
    }

    @Override
    void finish() throws IOException {
        if (isUnconfirmed) {
            ask(MemoryFrames.CONFIRM, 0);
        }
        super.finish();
    }
}
