package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.KeptSpan;
import io.rdmo.Pointer;
import io.rdmo.RingReader;
import io.rdmo.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Payloads in native memory that are large enough to go to a remote worker from where they are. */
abstract class LargePayloadClauses extends Clauses {
    private static final int LARGEST = 8 << 20;
    private static final int[] SIZES = {256 << 10, (1 << 20) + 3, LARGEST};

    /** Each payload starts at another place in it, so that none passes for the one before. */
    private static final MemorySegment SOURCE = MemorySegment.ofArray(pattern(1, LARGEST + 64));

    private int sent;

    LargePayloadClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void appendsArriveWholeThoughTheCallerOverwritesThemAtOnce() throws IOException {
        Deployment.Views log = deployment.region("large-log", LARGEST + 1, Deployment.Backing.MEMORY);
        Pointer named = words.pointer(0, log.named());
        Pointer owned = ownedWords.pointer(0, log.owned());

        withAndWithoutKeeping(payload -> {
            owned.set(1);
            MemorySegment expected = send(payload, () -> out.append(named, payload));
            assertThat(owned.bytes().asSlice(1).mismatch(expected)).isEqualTo(-1);
        });
        deployment.drop(log);
    }

    @Test
    void pushesArriveWholeThoughTheCallerOverwritesThemAtOnce() throws IOException {
        Deployment.Views large = deployment.ring("large-ring", 2L * LARGEST + 4096, Deployment.Backing.FILE);

        try (RingReader reader = large.owned().reader()) {
            withAndWithoutKeeping(payload -> {
                MemorySegment expected = send(payload, () -> out.push(large.named(), payload.asByteBuffer()));
                assertThat(reader.next()).isTrue();
                assertThat(reader.payload().mismatch(expected)).isEqualTo(-1);
                reader.release();
            });
        }
        deployment.drop(large);
    }

    @Test
    void aPipelinedStreamFromOneBufferArrivesInOrder() throws IOException {
        int size = 300 << 10;
        int count = 48;
        Deployment.Views log = deployment.region("stream-log", (long) size * count, Deployment.Backing.MEMORY);
        Pointer named = words.pointer(0, log.named());
        MemorySegment payload = Deployment.memory(size);
        out.pipelineAtRiskOfLoss();

        for (int i = 0; i < count; i++) {
            out.append(named, payload.copyFrom(SOURCE.asSlice(i, size)));
        }
        out.flush(PATIENCE);

        MemorySegment arrived = ownedWords.pointer(0, log.owned()).bytes();
        for (int i = 0; i < count; i++) {
            assertThat(arrived.asSlice((long) i * size, size).mismatch(SOURCE.asSlice(i, size)))
                    .isEqualTo(-1);
        }
        deployment.drop(log);
    }

    @Test
    void oneKeepsItsPlaceAmongSmallRequestsAndIsRefusedLikeThem() {
        MemorySegment payload = Deployment.memory(SIZES[0]).fill((byte) 'L');
        out.append(tail, bytes("<"));
        out.append(tail, payload);
        out.append(tail, bytes(">"));
        long refused = out.append(tail.slice(0, payload.byteSize()), payload);
        out.fence().append(tail, payload);

        assertRefused(out, refused, Status.REGION_FULL, 2);
        assertSameBytes(ownedTail.bytes(), bytes("<" + "L".repeat(SIZES[0]) + ">"));
    }

    private void withAndWithoutKeeping(Consumer<MemorySegment> check) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment span = arena.allocate(LARGEST + 5);
            try (KeptSpan _ = deployment.initiator.keep(span)) {
                Arrays.stream(SIZES).forEach(size -> check.accept(span.asSlice(5, size)));
            }
            Arrays.stream(SIZES).forEach(size -> check.accept(span.asSlice(0, size)));
            out.pipelineAtRiskOfLoss();
            Arrays.stream(SIZES).forEach(size -> check.accept(span.asSlice(1, size)));
        }
    }

    /** Fills the payload, makes the call, wipes the payload, and flushes. Returns what the payload held. */
    private MemorySegment send(MemorySegment payload, Runnable call) {
        MemorySegment expected = SOURCE.asSlice(sent++, payload.byteSize());
        payload.copyFrom(expected);
        call.run();
        payload.fill((byte) 0);
        out.flush(PATIENCE);
        return expected;
    }
}
