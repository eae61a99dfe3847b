package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SocketLinkTest extends LinkClauses<SocketLink> {
    @Override
    Class<SocketLink> carrier() {
        return SocketLink.class;
    }

    @Override
    LinkSettings settings(InetAddress address, Duration patience) {
        return new LinkSettings(Credentials.NONE, null, null, null, patience);
    }

    @Test
    void aFrameIsItsHeaderAndItsBodyAndNothingElse() throws Exception {
        connect(Duration.ofHours(1));
        client.send(2, 3, MemorySegment.ofArray(new byte[] {'a', 'b'}), 0, 2);
        client.abandon();

        assertThat(HexFormat.of()
                        .formatHex(worker.wire
                                .read(ByteBuffer.allocate(34), Deadline.after(PATIENCE))
                                .array()))
                .isEqualTo("02000000" + "02000000" + "0300000000000000" + "6162" + "00000000" + "feffffff"
                        + "0000000000000000");
    }

    @Test
    void aReaderThatTakesNothingBuffersLittleAndHoldsTheSenderBack() throws Exception {
        connect(PATIENCE);
        int frames = 1000;
        for (int i = 0; i < frames; i++) {
            client.begin(1, i, 60_000);
        }
        for (int i = 0; i < 200; i++) {
            client.poll();
            worker.poll();
        }
        assertThat(client.hasRoom()).isFalse();
        assertThat(worker.inflow.stream.size()).isLessThanOrEqualTo(SocketLink.MAX_BUFFERED_BODY_BYTES);

        for (int i = 0; i < frames; i++) {
            assertThat(next(worker).channel()).isEqualTo(i);
        }
    }

    @Test
    void aLargeFrameThatNoSinkTakesEndsTheLink() throws Exception {
        connect(PATIENCE);
        client.begin(1, 0, SocketLink.MAX_BUFFERED_BODY_BYTES + 1);

        assertThatThrownBy(() -> next(worker))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("out of turn");
    }

    @Test
    void aLoanThatIsTakenBackEarlyStillArrivesWhole() throws Exception {
        connect(PATIENCE);
        CollectingSink sink = new CollectingSink();
        worker.setSink(sink);
        try (Arena arena = Arena.ofShared()) {
            MemorySegment payload = arena.allocate(12 << 20).fill((byte) 7);
            Link.Lent lent = client.lend(CollectingSink.TYPE, 0, MemorySegment.ofArray(new byte[0]), 0, payload);
            client.transmit();
            assertThat(client.isLending()).isTrue();
            lent.close();
            payload.fill((byte) 0);
        }

        until(() -> worker.next() == null && !sink.bodies.isEmpty());
        assertThat(sink.bodies
                        .getFirst()
                        .mismatch(Arena.ofAuto().allocate(12 << 20).fill((byte) 7)))
                .isEqualTo(-1);
    }

    @Test
    void loansAndCopiesThatShareWritesArriveInOrder() throws Exception {
        connect(PATIENCE);
        CollectingSink sink = new CollectingSink();
        worker.setSink(sink);
        Random random = new Random(1);
        byte[] noise = new byte[1 << 20];
        random.nextBytes(noise);
        MemorySegment pool = Arena.ofAuto().allocate(noise.length).copyFrom(MemorySegment.ofArray(noise));
        List<MemorySegment> sent = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            if (!client.hasRoom()) {
                client.transmit();
            }
            if (!client.hasRoom()) {
                until(() -> worker.next() == null && client.hasRoom());
            }
            int before = random.nextInt(50);
            // Longer than the link reads ahead, so that every frame goes to the sink.
            int lent = 20_000 + random.nextInt(200_000);
            int after = random.nextInt(50);
            MemorySegment body = pool.asSlice(random.nextInt(800_000), before + lent + after);
            sent.add(body);
            if (random.nextInt(4) == 0) {
                client.send(CollectingSink.TYPE, 0, body, 0, (int) body.byteSize());
                continue;
            }
            MemorySegment around =
                    MemorySegment.ofArray(new byte[before + after]).copyFrom(body.asSlice(0, before));
            around.asSlice(before).copyFrom(body.asSlice(before + lent));
            Link.Lent loan = client.lend(CollectingSink.TYPE, 0, around, before, body.asSlice(before, lent));
            if (random.nextInt(4) == 0) {
                loan.close();
            }
        }

        until(() -> worker.next() == null && sink.bodies.size() == sent.size());
        assertThat(client.unsentBytes()).isZero();
        for (int i = 0; i < sent.size(); i++) {
            assertThat(sink.bodies.get(i).mismatch(sent.get(i)))
                    .as("frame %d", i)
                    .isEqualTo(-1);
        }
    }

    @Test
    void aPeerThatGivesUpInTheMiddleOfAFrameIsNotGoneUntilItCloses() throws Exception {
        connect(PATIENCE);
        worker.setSink(new CollectingSink());
        client.lend(
                CollectingSink.TYPE,
                0,
                MemorySegment.ofArray(new byte[0]),
                0,
                Arena.ofAuto().allocate(12 << 20));
        client.transmit();
        client.abandon();

        assertThatThrownBy(() -> worker.next(Deadline.after(Duration.ofMillis(100))))
                .hasMessage("it does not answer");
        assertThat(worker.isPeerGone()).isFalse();
        client.close();
        assertThatThrownBy(() -> worker.next(Deadline.after(PATIENCE))).hasMessageContaining("closed the connection");
        assertThat(worker.isPeerGone()).isTrue();
    }

    static IntStream seeds() {
        return IntStream.range(0, 45);
    }

    /** Sound frames come out whole however they are cut. Damaged ones give frames or end the link, in bounded memory. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void anyBytesInAnyPiecesGiveWholeFramesOrEndTheLink(int seed) throws Exception {
        connect(PATIENCE);
        Random random = new Random(seed);
        boolean isDamaged = seed % 3 != 0;
        ByteBuffer stream = ByteBuffer.allocate(4 << 20).order(ByteOrder.LITTLE_ENDIAN);
        List<MemorySegment> sent = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            boolean isForSink = random.nextBoolean();
            byte[] body = new byte[random.nextInt(1 << random.nextInt(isForSink ? 17 : 15))];
            random.nextBytes(body);
            int header = stream.position();
            stream.putInt(body.length)
                    .putInt(isForSink ? CollectingSink.TYPE : 1)
                    .putLong(i)
                    .put(body);
            sent.add(MemorySegment.ofArray(body));
            if (isDamaged && random.nextInt(10) == 0) {
                stream.put(header + random.nextInt(8), (byte) random.nextInt());
            }
        }
        CollectingSink sink = new CollectingSink();
        worker.setSink(sink);

        Throwable end = catchThrowable(() -> {
            for (int total = stream.position(), done = 0; ; ) {
                int piece = Math.min(total - done, 1 << random.nextInt(16));
                done += piece == 0 ? 0 : client.wire.connection().write(stream.slice(done, piece));
                if (done == total) {
                    client.close();
                }
                worker.poll();
                for (Frame frame; (frame = worker.next()) != null; ) {
                    sink.bodies.add(MemorySegment.ofArray(
                            frame.bytes().asSlice(frame.start(), frame.length()).toArray(I8)));
                }
                assertThat(worker.inflow.stream.bytes().byteSize()).isLessThanOrEqualTo(256 << 10);
            }
        });

        assertThat(end).isInstanceOf(IOException.class);
        if (!isDamaged) {
            assertThat(sink.bodies)
                    .zipSatisfy(
                            sent, (got, body) -> assertThat(got.mismatch(body)).isEqualTo(-1));
        }
    }
}
