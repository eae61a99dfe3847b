package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.backend.ChunkSource;
import io.rdmo.internal.backend.MappedWatcher;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReaderCall;
import io.rdmo.internal.protocol.ReaderCall.Kind;
import io.rdmo.internal.protocol.RingFrames.Header;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Reads a ring that another host exposes. The host holds a consumer's place and finds each run, which the worker then
 * copies. A lost or silent host is an {@link UncheckedIOException}, since only a new source can go on.
 */
final class ExposedChunks implements ChunkSource {
    /** The host is asked this often though nothing was written, since the ring may be held or its file gone. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    private final ExposedSource source;
    private final ReadRequest.Ring request;
    private final long capacity;
    private final long tailAtOpen;
    private long position;
    private long released;
    /** Runs while the ring is known to have no more records. */
    private Deadline quiet = Deadline.after(Duration.ZERO);

    ExposedChunks(ExposedSource source, StoredRegion ring, ReadRequest.Ring request) throws IOException {
        this.source = source;
        this.request = request;
        capacity = RingLayout.capacity(ring.size());
        long received = request.received();
        try {
            if (request.consumes()) {
                released = call(Kind.OPEN, received).number();
            } else {
                released = received == RingFeed.FIRST ? RingLayout.head(load(RingLayout.HEAD)) : received;
            }
            tailAtOpen = load(RingLayout.TAIL);
            MappedWatcher.requireReached(ring, received, tailAtOpen);
        } catch (IOException | RuntimeException e) {
            closeAt(Long.MAX_VALUE);
            throw e;
        }
        position = Math.max(released, received);
    }

    @Override
    public @Nullable RingChunk nextChunk() throws IOException {
        while (quiet.hasPassed() || source.mayHaveChanged()) {
            Message answer = call(request.consumes() ? Kind.NEXT : Kind.PEEK, position);
            String whyDropped = answer.text();
            if (!whyDropped.isEmpty()) {
                throw new RingFeed.Dropped(whyDropped);
            }
            boolean isGap = answer.flag();
            long start = answer.number();
            long end = answer.number();
            if (start == end) {
                quiet = Deadline.after(BETWEEN_LOOKS);
                return null;
            }
            RingChunk chunk = take(isGap, start, end);
            if (chunk != null) {
                position = end;
                return chunk;
            }
        }
        return null;
    }

    /** Returns null if a watcher's run was overwritten, for which the host then reports a gap. */
    private @Nullable RingChunk take(boolean isGap, long start, long end) throws ProtocolException {
        long longest = Math.min(Header.LONGEST_RUN, capacity - start % capacity);
        if (start < Math.max(0, position) || end < start || (isGap ? request.consumes() : end - start > longest)) {
            throw new ProtocolException("the ring's host named no records: positions " + start + " to " + end);
        } else if (isGap) {
            return new RingChunk.Gap(start, end);
        }
        MemorySegment records = copy(RingLayout.DATA + start % capacity, end - start);
        boolean isIntact = request.consumes() || load(RingLayout.CLAIM) - start <= capacity;
        return isIntact ? new RingChunk.Run(start, records) : null;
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
    public void release(long upTo) throws IOException {
        if (request.consumes() && upTo > released) {
            call(Kind.RELEASE, upTo);
            released = upTo;
        }
    }

    @Override
    public void requireRecordAt(long wanted) throws IOException {
        if (request.consumes()) {
            call(Kind.CHECK, wanted);
        } else {
            ChunkSource.super.requireRecordAt(wanted);
        }
    }

    @Override
    public void closeAt(long seen) {
        try {
            if (request.consumes()) {
                call(Kind.CLOSE, seen);
            }
        } catch (IOException | UncheckedIOException hostIsAway) {
            // The host frees the place when it gets to this call, which is ahead of any later one, or loses the link.
        }
    }

    private Message call(Kind kind, long at) throws IOException {
        // After any call, the source no longer tells of the writes before it.
        quiet = Deadline.after(Duration.ZERO);
        Message answer;
        try {
            answer = source.call(
                    new ReaderCall(kind, request.consumes() ? request.reader() : "", at, request.mayHaveReleased()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Answer.result(answer);
    }

    private long load(long offset) {
        return copy(offset, Long.BYTES).get(I64, 0);
    }

    private MemorySegment copy(long offset, long length) {
        try {
            return source.copy(offset, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
