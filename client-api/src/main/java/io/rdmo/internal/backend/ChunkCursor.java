package io.rdmo.internal.backend;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.RingChunk;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A feed that steps through copies of a ring's runs. */
public abstract class ChunkCursor implements RingFeed {
    protected final String ring;
    protected long tailAtOpen;
    protected long position;
    protected long released;
    private final Overtaken overtaken;
    private MemorySegment run = MemorySegment.NULL;
    private long runStart;
    /** Where the current record ends in the run. */
    private long offset;

    private long frame;

    protected ChunkCursor(String ringName, Overtaken overtaken) {
        ring = "ring " + ringName;
        this.overtaken = overtaken;
    }

    /** Returns null if no chunk is at hand. */
    protected abstract @Nullable RingChunk nextChunk() throws IOException;

    /** Moves to the first record after {@link #position}, or returns false if none is at hand. */
    protected boolean advance() throws IOException {
        do {
            // A release may have moved the cursor past whole runs, whose buffers may already hold later records.
            while (runStart + run.byteSize() <= position) {
                if (!takeRun()) {
                    return false;
                }
            }
            long found = run.get(I64, offset);
            long end = offset + RingLayout.recordBytes(RingLayout.payloadBytes(found));
            if (end > run.byteSize()) {
                throw new IOException("the record of " + ring + " at position " + position + " has come cut short");
            }
            frame = found;
            offset = end;
        } while (runStart + offset <= position);
        position = runStart + offset;
        return true;
    }

    private boolean takeRun() throws IOException {
        RingChunk chunk = nextChunk();
        for (; chunk instanceof RingChunk.Gap gap; chunk = nextChunk()) {
            overtaken.between(gap.from(), gap.to());
        }
        if (chunk instanceof RingChunk.Run next) {
            run = next.records();
            runStart = next.start();
            offset = 0;
        }
        return chunk != null;
    }

    @Override
    public final MemorySegment payload() {
        int length = RingLayout.payloadBytes(frame);
        return run.asSlice(offset - RingLayout.recordBytes(length) + RingLayout.FRAME_BYTES, length);
    }

    @Override
    public final long endpoint() {
        return RingLayout.endpoint(frame);
    }

    @Override
    public final long position() {
        return position;
    }

    @Override
    public final long tailAtOpen() {
        return tailAtOpen;
    }

    @Override
    public final long released() {
        return released;
    }
}
