package io.rdmo.internal.backend;

import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Copies the records of a ring on this host. The ring's reader may release records, and the worker overwrite them. */
public final class MappedWatcher implements RingFeed {
    private final RingFile ring;
    private final RingPeeker peeker;
    private final Overtaken overtaken;
    private final long tailAtOpen;
    private RingPeeker.Copy current;
    private long released;

    /** Takes the ring over, even if it throws, and starts after that position. */
    public MappedWatcher(RingFile ring, long position, Overtaken overtaken) throws IOException {
        this.ring = ring;
        this.overtaken = overtaken;
        try {
            peeker = new RingPeeker(ring, position);
        } catch (IOException | RuntimeException e) {
            ring.close();
            throw e;
        }
        current = new RingPeeker.Copy(position, 0, new byte[0]);
        released = position;
        tailAtOpen = ring.tail();
    }

    @Override
    public boolean next() throws IOException {
        while (true) {
            // Load the flag first, so that no record can arrive between the last poll and the drop.
            boolean isDropped = ring.isDropped();
            switch (peeker.next()) {
                case RingPeeker.Copy copy -> {
                    current = copy;
                    return true;
                }
                case RingPeeker.Overtaken(long from, long to) -> overtaken.between(from, to);
                case RingPeeker.Nothing _ -> {
                    if (isDropped) {
                        throw new Dropped(ring.whyDropped());
                    }
                    return false;
                }
            }
        }
    }

    @Override
    public boolean next(long timeoutNanos) throws IOException {
        long start = System.nanoTime();
        // The record that ends a wait may be overwritten before it is read.
        while (!next()) {
            long left = timeoutNanos - (System.nanoTime() - start);
            if (left <= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            peeker.await(left);
        }
        return true;
    }

    @Override
    public MemorySegment payload() {
        return MemorySegment.ofArray(current.payload());
    }

    @Override
    public long endpoint() {
        return current.endpoint();
    }

    @Override
    public long position() {
        return current.position();
    }

    @Override
    public long tailAtOpen() {
        return tailAtOpen;
    }

    @Override
    public long released() {
        return released;
    }

    @Override
    public void release(long position) {
        released = Math.max(released, Math.min(position, position()));
    }

    @Override
    public void close() {
        ring.close();
    }
}
