package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Scatter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OpsTest extends Fixture {
    @BeforeEach
    void startWorker() {
        sandbox.startWorker();
    }

    /** The letters "cd" in each kind of buffer, with bytes on both sides that must be left out. */
    private static List<ByteBuffer> buffers() {
        return Stream.of(
                        ByteBuffer.wrap(bytes("abcdef")),
                        ByteBuffer.wrap(bytes("_abcdef")).slice(1, 6),
                        ByteBuffer.wrap(bytes("abcdef")).asReadOnlyBuffer(),
                        ByteBuffer.allocateDirect(6).put(bytes("abcdef")),
                        ByteBuffer.allocateDirect(6).put(bytes("abcdef")).asReadOnlyBuffer())
                .map(buffer -> buffer.position(2).limit(4))
                .toList();
    }

    private static List<MemorySegment> segments() {
        return List.of(
                MemorySegment.ofArray(bytes("_ef_")).asSlice(1, 2),
                MemorySegment.ofArray(new short[] {'e' | 'f' << 8}),
                Arena.ofAuto().allocateFrom("_ef").asSlice(1, 2).asReadOnly());
    }

    @Test
    void anAppendTakesEveryFormOfPayload() {
        out.append(tail, bytes("a"));
        out.append(tail, bytes("_b_"), 1, 1);
        for (ByteBuffer buffer : buffers()) {
            out.append(tail, buffer);
            assertThat(buffer.position()).isEqualTo(2);
        }
        segments().forEach(segment -> out.append(tail, segment));
        out.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("ab" + "cd".repeat(5) + "ef".repeat(3));
    }

    @Test
    void aScatterTakesEveryFormOfPayload() {
        Scatter scatter = put(table, 0, "a").put(table, 1, bytes("_b_"), 1, 1);
        int offset = 0;
        for (ByteBuffer buffer : buffers()) {
            scatter.put(table, offset += 2, buffer);
            assertThat(buffer.position()).isEqualTo(2);
        }
        for (MemorySegment segment : segments()) {
            scatter.put(table, offset += 2, segment);
        }
        out.scatter(scatter);
        out.flush(PATIENCE);

        assertThat(text(table, 0, 19)).isEqualTo("ab" + "cd".repeat(5) + "ef".repeat(3) + ".");
    }

    @Test
    void aPayloadMayBeReusedAsSoonAsItsCallReturns() {
        byte[] payload = bytes("a");
        try (Batch batch = out.batch()) {
            batch.append(tail, payload);
            Scatter scatter = new Scatter().put(table, 0, payload);
            payload[0] = 'b';
            batch.scatter(scatter);
            batch.scatter(scatter.clear().put(table, 1, payload));
            batch.append(tail, payload);
            batch.flush(PATIENCE);
        }

        assertThat(text(tail)).isEqualTo("ab");
        assertThat(text(table, 0, 3)).isEqualTo("ab.");
    }

    @Test
    void aPayloadThatCannotBeReadAddsNothing() {
        MemorySegment freed;
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(4);
        }
        Scatter scatter = put(table, 0, "a");

        assertThatIllegalStateException().isThrownBy(() -> out.append(tail, freed));
        assertThatIllegalStateException().isThrownBy(() -> scatter.put(table, 0, freed));
        assertThrows(IndexOutOfBoundsException.class, () -> out.append(tail, bytes("ab"), 1, 2));
        assertThrows(IndexOutOfBoundsException.class, () -> scatter.put(table, 0, bytes("ab"), -1, 2));

        assertThat(out.scatter(scatter)).isEqualTo(1);
        out.flush(PATIENCE);
        assertThat(text(table, 0, 4)).isEqualTo("a...");
        assertThat(tail.value()).isZero();
    }

    @Test
    void everyRequestIsNumberedFromOneFlushesIncluded() {
        assertThat(out.sequence()).isZero();
        assertThat(out.append(tail, bytes("a"))).isEqualTo(1);
        assertThat(out.scatter(put(table, 0, "b"))).isEqualTo(2);
        assertThat(out.startFlush()).isEqualTo(3);
        reopen();
        assertThat(out.append(tail, bytes("c"))).isEqualTo(4);
        assertThat(out.sequence()).isEqualTo(4);
    }

    @Test
    void eachPointerCountsWithinItsOwnSlice() {
        Pointer first = tails.pointer(8, table).slice(4, 4);
        Pointer second = tails.pointer(16, table).slice(8, 4);

        out.append(first, bytes("ab"));
        out.append(second, bytes("x"));
        out.append(first, bytes("cd"));
        out.flush(PATIENCE);

        assertThat(text(table, 0, 12)).isEqualTo("....abcdx...");
        assertThat(text(first)).isEqualTo("abcd");
        assertThat(second.value()).isEqualTo(1);
        assertThat(second.bytes().isReadOnly()).isTrue();
    }

    @Test
    void emptyRequestsAreNumberedAndChangeNothing() {
        out.append(tail, new byte[0]);
        out.append(tails.pointer(8, table).slice(64, 0), ByteBuffer.allocate(0));
        out.append(tail, MemorySegment.NULL);
        out.scatter(new Scatter());
        out.scatter(put(table, 64, ""));
        out.flush(PATIENCE);

        assertThat(out.sequence()).isEqualTo(6);
        assertThat(text(tails, 0, 16) + text(table, 0, 64)).isEqualTo(".".repeat(80));
    }

    @Test
    void theLastOfOverlappingEntriesWins() {
        out.scatter(put(table, 0, "aaaa").put(table, 2, bytes("bbbb")).put(table, 3, bytes("c")));
        out.flush(PATIENCE);

        assertThat(text(table, 0, 7)).isEqualTo("aabcbb.");
    }

    @Test
    void anAppendFollowsAScatterOntoItsPointer() {
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("abcd"));
            batch.scatter(new Scatter().put(tails, 0, word(1)));
            batch.append(tail, bytes("X"));
            batch.flush(PATIENCE);
        }

        assertThat(text(log, 0, 5)).isEqualTo("aXcd.");
        assertThat(tail.value()).isEqualTo(2);
    }

    @Test
    void theOwnerMayRewriteAPointerAfterAFlush() {
        for (String text : List.of("first", "2nd", "third time")) {
            tail.set(0);
            out.append(tail, bytes(text));
            out.flush(PATIENCE);
            assertThat(text(tail)).isEqualTo(text);
        }
    }

    @Test
    void aPointerCannotBeSetOrViewedOutsideItsSlice() {
        Pointer small = tail.slice(0, 10);
        small.set(10);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> small.set(11))
                .withMessage("the pointer at offset 0 of tails cannot be 11: use 0 to 10");
        assertThatIllegalArgumentException().isThrownBy(() -> small.set(-1));
        tail.set(11);
        assertThatIllegalStateException()
                .isThrownBy(small::bytes)
                .withMessage("the pointer at offset 0 of tails holds 11, outside its slice of 10 bytes");
    }

    @Test
    void anOwnerWaitsForAPointerToMove() throws Exception {
        assertThat(tail.await(0, MOMENT)).isZero();
        FutureTask<Long> moved = onAnotherThread(() -> tail.await(0, PATIENCE));

        out.append(tail, bytes("abc"));

        assertThat(moved.get()).isEqualTo(3);
        assertThat(tail.await(0, Duration.ZERO)).isEqualTo(3);
    }

    @Test
    void timeoutsOfAnySizeAreTaken() {
        assertThat(tail.await(0, Duration.ofSeconds(Long.MIN_VALUE))).isZero();

        out.append(tail, bytes("a"));
        out.flush(Duration.ofSeconds(Long.MAX_VALUE));
        target.pause(Duration.ofSeconds(Long.MAX_VALUE));

        assertThat(text(tail)).isEqualTo("a");
        assertThrows(PendingException.class, () -> out.flush(Duration.ofSeconds(Long.MIN_VALUE)));
    }

    @Test
    void aCallWithNoTimeoutChangesNothing() {
        target.endpoint("idle").close();

        assertThatNullPointerException().isThrownBy(() -> out.flush(null));
        assertThatNullPointerException().isThrownBy(() -> target.pause(null));
        assertThatNullPointerException().isThrownBy(() -> target.pause("sensor", null));
        assertThatNullPointerException().isThrownBy(() -> target.dropRegion("log", null));
        assertThatNullPointerException().isThrownBy(() -> target.dropEndpoint("idle", null));

        assertThat(out.append(tail, bytes("a"))).isEqualTo(1);
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a");
    }
}
