package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that repeat the one before take a short way to the queue, and every other use of the endpoint must see them. */
class RepeatedCallsTest extends StorageFixture {
    /** Enough for the compiler to make calls so fast that they take the short way. */
    private static final int STREAK = 300_000;

    private static byte[] payload(SplittableRandom random, int length) {
        byte[] payload = new byte[length];
        random.nextBytes(payload);
        return payload;
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void streaksOfEachOpBetweenAllOtherCallsRunOnceAndInOrder(int seed) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        Region data = target.create("data", 64L * MIB);
        Region ring = target.createRing("ring", 64L * MIB);
        Pointer end = tails.pointer(8, data);
        ByteArrayOutputStream appended = new ByteArrayOutputStream();
        List<ByteBuffer> pushed = new ArrayList<>();
        long sum = 0;
        long sequence = 0;
        sandbox.startWorker();
        Endpoint out = target.endpoint("sensor");
        for (int streak = 0; streak < 300; streak++) {
            int op = random.nextInt(4);
            int length = random.nextInt(1, 90);
            long step = random.nextBoolean() ? 1 : 1L << 40;
            for (int left = random.nextInt(3000); left > 0; left--) {
                // Pushes of these lengths often have records of one length.
                byte[] payload = payload(random, op == 2 ? length + left % 2 : length);
                long returned = switch (op) {
                    case 0 -> out.append(end, payload);
                    case 1 -> out.ifRoom().append(tails.pointer(8, data), payload);
                    case 2 -> out.push(ring, payload);
                    default -> out.add(tails, 16, step);
                };
                if (returned != ++sequence) {
                    assertThat(returned).as("the sequence in streak %d", streak).isEqualTo(sequence);
                }
                switch (op) {
                    case 0, 1 -> appended.write(payload);
                    case 2 -> pushed.add(ByteBuffer.wrap(payload));
                    default -> sum += step;
                }
            }
            switch (random.nextInt(7)) {
                case 0 -> assertThat(out.sequence()).isEqualTo(sequence);
                case 1 -> assertThat(out.startFlush()).isEqualTo(++sequence);
                case 2 -> assertThat(out.fence().add(tails, 16, 0)).isEqualTo(++sequence);
                case 3 -> {
                    try (Batch discarded = out.batch()) {
                        assertThat(discarded.add(tails, 16, 1)).isEqualTo(sequence + 1);
                    }
                }
                case 4 -> {
                    out.close();
                    out = target.endpoint("sensor");
                }
                case 5 ->
                    assertThat(CompletableFuture.supplyAsync(out::sequence).join())
                            .isEqualTo(sequence);
                default -> assertThat(rdmo("status", "--json")).contains("\"enqueued\":" + sequence + ",");
            }
        }
        out.flush(PATIENCE);

        assertThat(end.bytes().asByteBuffer().mismatch(ByteBuffer.wrap(appended.toByteArray())))
                .isEqualTo(-1);
        assertThat(tails.counter(16)).isEqualTo(sum);
        try (RingReader reader = ring.reader()) {
            int matched = 0;
            while (reader.next()
                    && ByteBuffer.wrap(reader.payload().toArray(ValueLayout.JAVA_BYTE))
                            .equals(pushed.get(matched))) {
                matched++;
            }
            assertThat(matched).isEqualTo(pushed.size());
        }
    }

    private void addInAStreak(Endpoint out) {
        for (int i = 0; i < STREAK; i++) {
            out.add(tails, 16, 1);
        }
    }

    @Test
    void aBadCallInAStreakIsRejectedAsAnyOtherWouldBe() {
        Target other = sandbox.open().target("other");
        Region foreign = other.create("tails", tails.size());
        Endpoint out = target.endpoint("sensor");

        addInAStreak(out);
        assertThatThrownBy(() -> out.add(foreign, 16, 1)).isInstanceOf(IllegalArgumentException.class);
        addInAStreak(out);
        assertThatThrownBy(() -> out.add(tails, 17, 1)).isInstanceOf(RejectedException.class);

        assertThat(out.sequence()).isEqualTo(2L * STREAK);
    }

    @Test
    void aFileThatIsCutUnderAStreakEndsNoProcess() throws IOException {
        Endpoint out = target.endpoint("sensor");
        addInAStreak(out);
        try (RandomAccessFile file =
                new RandomAccessFile(Stored.queueFiles(queue()).getLast().toFile(), "rw")) {
            // The streak runs into the cut, some batches on.
            file.setLength(8L * STREAK + MIB / 2);
        }

        assertThatThrownBy(() -> addInAStreak(out)).isInstanceOf(UnknownOutcomeException.class);
    }
}
