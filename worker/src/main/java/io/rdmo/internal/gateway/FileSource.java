package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** A region in the worker's files. Ranges are read and not mapped, so that the holes of a huge region take no memory. */
final class FileSource implements RegionSource {
    private final LocalTarget target;
    private final StoredRegion region;
    private final FileChannel file;
    private final Arena arena;
    private @Nullable MemorySegment mapped;

    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    FileSource(LocalTarget target, StoredRegion region) throws IOException {
        this.target = target;
        this.region = region;
        target.store().syncPoints().awaitRedo(region);
        region.requireWhole();
        file = FileChannel.open(region.file());
        arena = Arena.ofConfined();
    }

    @Override
    public void read(long offset, MemorySegment into) throws IOException {
        for (ByteBuffer rest = into.asByteBuffer(); rest.hasRemaining(); ) {
            if (file.read(rest, offset + rest.position()) < 0) {
                throw cutShort(null);
            }
        }
        VarHandle.loadLoadFence();
    }

    private MemorySegment words() throws IOException {
        if (mapped == null) {
            mapped = region.map(arena, false);
        }
        return mapped;
    }

    @Override
    public long load(long offset) throws IOException {
        try {
            long value = Atomics.acquireLong(words(), offset);
            Faults.surface();
            return value;
        } catch (InternalError e) {
            throw cutShort(e);
        }
    }

    @Override
    public long await(long offset, LongPredicate test, Deadline deadline) throws IOException {
        MemorySegment words = words();
        try {
            target.signal(region, offset)
                    .await(() -> test.test(Atomics.acquireLong(words, offset)), 0, deadline.leftNanos());
        } catch (InternalError e) {
            throw cutShort(e);
        }
        return load(offset);
    }

    private IOException cutShort(@Nullable Throwable cause) {
        return new IOException(region.file() + " has been cut short, or its disk has failed", cause);
    }

    @Override
    public void close() throws IOException {
        try (file) {
            arena.close();
        }
    }
}
