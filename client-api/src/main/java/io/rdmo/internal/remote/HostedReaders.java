package io.rdmo.internal.remote;

import io.rdmo.internal.backend.MappedConsumer;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.ReaderCall;
import io.rdmo.internal.protocol.StatusAnswer;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Answers the {@link ReaderCall}s of one link, on the link's thread. It takes the same locks as any reader on this
 * host, so it holds at most one consumer for each of the ring's readers.
 */
final class HostedReaders implements AutoCloseable {
    private final TargetBackend target;
    private final StoredRegion ring;
    private final Map<String, MappedConsumer> consumers = new HashMap<>();

    HostedReaders(TargetBackend target, StoredRegion ring) {
        this.target = target;
        this.ring = ring;
    }

    Message answer(ReaderCall call) throws ProtocolException {
        if (!ring.isRing()) {
            throw new ProtocolException("the worker asked for a reader of " + ring.name() + ", which is not a ring");
        }
        try {
            return carryOut(call, call.reader());
        } catch (RingFeed.Dropped e) {
            return Answer.done().put(Failures.explain(e));
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            return Answer.failed(e);
        }
    }

    private Message carryOut(ReaderCall call, String reader) throws IOException {
        Message answer = Answer.done();
        switch (call.kind()) {
            case OPEN -> {
                // Its lock would not stop a second open, if the worker has written over the ring's header.
                close(consumers.remove(reader), Long.MAX_VALUE);
                MappedConsumer opened =
                        MappedConsumer.resume(target, ring, reader, call.position(), call.mayHaveReleased());
                consumers.put(reader, opened);
                answer.put(opened.released());
            }
            case NEXT -> put(answer, consumer(reader).nextChunk());
            case PEEK -> {
                try (RingFile file = RingFile.confined(ring)) {
                    put(answer, new RingPeeker(file, call.position()).locate());
                }
            }
            case RELEASE -> consumer(reader).release(call.position());
            case CHECK -> consumer(reader).requireRecordAt(call.position());
            case CLOSE -> close(consumers.remove(reader), call.position());
            case CREATE -> answer.put(NamedReaders.create(ring, reader, false));
            case CREATE_AT_TAIL -> answer.put(NamedReaders.create(ring, reader, true));
            case LIST -> StatusAnswer.putReaders(answer, NamedReaders.list(ring));
            case DROP -> answer.put(NamedReaders.drop(ring, reader));
        }
        return answer;
    }

    private MappedConsumer consumer(String reader) throws IOException {
        MappedConsumer consumer = consumers.get(reader);
        if (consumer == null) {
            throw new IOException("the worker has not opened that reader of ring " + ring.name());
        }
        return consumer;
    }

    private static void put(Message answer, @Nullable RingChunk chunk) {
        answer.put("").put(chunk instanceof RingChunk.Gap);
        switch (chunk) {
            case RingChunk.Run run ->
                answer.put(run.start()).put(run.start() + run.records().byteSize());
            case RingChunk.Gap gap -> answer.put(gap.from()).put(gap.to());
            case null -> answer.put(0).put(0);
        }
    }

    private static void close(@Nullable MappedConsumer consumer, long seen) {
        try {
            if (consumer != null) {
                consumer.closeAt(seen);
            }
        } catch (IllegalStateException | InternalError memoryIsGone) {
            // The place is free all the same, and so must the other places be.
        }
    }

    /** A client may have seen any record that the worker was told of. */
    @Override
    public void close() {
        consumers.values().forEach(consumer -> close(consumer, Long.MAX_VALUE));
    }
}
