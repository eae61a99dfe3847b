package io.rdmo.internal.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FragmentsTest {
    private static final long SECRET = 0x0807060504030201L;
    private static final int WINDOW = 4;
    private static final int ROOM = 16;

    private final Fragments client = fragments(SECRET, WINDOW);
    private final Fragments worker = fragments(~SECRET, WINDOW);

    private static byte[] emit(Fragments from) {
        byte[] message = new byte[Fragments.HEADER_BYTES + ROOM];
        int length = from.prepare(MemorySegment.ofArray(message), message.length);
        from.sent(length);
        return Arrays.copyOf(message, length);
    }

    private static boolean deliver(byte[] message, Fragments to) throws ProtocolException {
        return to.receive(MemorySegment.ofArray(message), message.length);
    }

    private static void write(Fragments from, byte... bytes) {
        from.outgoing.add(MemorySegment.ofArray(bytes), 0, bytes.length);
    }

    private static byte[] read(Fragments at) {
        ByteQueue stream = at.incoming;
        byte[] bytes = stream.bytes().asSlice(stream.start(), stream.size()).toArray(JAVA_BYTE);
        stream.remove(bytes.length);
        return bytes;
    }

    private byte[] fragment(int value) {
        write(client, (byte) value);
        return emit(client);
    }

    private void probe() throws ProtocolException {
        deliver(emit(client), worker);
        deliver(emit(worker), client);
        deliver(emit(client), worker);
    }

    @Test
    void aProbeAndAFragmentHaveTheseBytes() throws ProtocolException {
        assertThat(HexFormat.of().formatHex(emit(client)))
                .isEqualTo("0102030405060708" + "53d4d89d" + "00000000" + "0000000000000000" + "0400000000000000");
        probe();
        write(client, (byte) 'a', (byte) 'b', (byte) 'c');
        assertThat(HexFormat.of().formatHex(emit(client)))
                .isEqualTo("0102030405060708" + "11abdb8b" + "01000000" + "0100000000000000" + "0400000000000000"
                        + "616263");
    }

    @Test
    void aSideIsProvedOnceItKnowsThatItWasHeard() throws ProtocolException {
        deliver(emit(client), worker);
        assertThat(worker.isProved()).isFalse();
        deliver(emit(worker), client);
        assertThat(client.isProved()).isTrue();
        assertThat(client.isDue()).isTrue();
        deliver(emit(client), worker);
        assertThat(worker.isProved()).isTrue();
        assertThat(client.isDue() || worker.isDue()).isFalse();
    }

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void bothStreamsComeOutWholeInWhateverOrderMessagesArrive(int seed) throws ProtocolException {
        Random random = new Random(seed);
        Fragments[] sides = {fragments(SECRET, 1 + seed), fragments(~SECRET, 1 + random.nextInt(24))};
        List<List<byte[]>> underWay = List.of(new ArrayList<>(), new ArrayList<>());
        ByteArrayOutputStream[] heard = {new ByteArrayOutputStream(), new ByteArrayOutputStream()};
        byte[][] said = new byte[2][5000];
        for (int side = 0; side < 2; side++) {
            random.nextBytes(said[side]);
            write(sides[side], said[side]);
        }
        underWay.getFirst().add(emit(sides[0]));
        for (int step = 0; step < 20_000; step++) {
            int side = random.nextInt(2);
            List<byte[]> coming = underWay.get(1 - side);
            // No heartbeat helps, so credits alone must keep it going.
            while (sides[side].isDue() && random.nextInt(8) != 0) {
                underWay.get(side).add(emit(sides[side]));
            }
            if (!coming.isEmpty()) {
                deliver(coming.remove(random.nextInt(coming.size())), sides[side]);
            }
            if (random.nextBoolean()) {
                heard[side].writeBytes(read(sides[side]));
                sides[side].grant();
            }
        }
        assertThat(heard[1].toByteArray()).isEqualTo(said[0]);
        assertThat(heard[0].toByteArray()).isEqualTo(said[1]);
    }

    @Test
    void whileAFragmentIsMissingNothingCountsAsASignOfLife() throws ProtocolException {
        probe();
        assertThat(deliver(emit(client), worker)).isTrue();
        byte[] late = fragment(1);
        assertThat(deliver(emit(client), worker)).isFalse();
        assertThat(deliver(fragment(2), worker)).isFalse();
        assertThat(read(worker)).isEmpty();

        assertThat(deliver(late, worker)).isTrue();
        assertThat(deliver(emit(client), worker)).isTrue();
        assertThat(read(worker)).containsExactly(1, 2);
    }

    @Test
    void aFragmentThatComesTwiceIsRefusedAndLeavesNoBytes() throws ProtocolException {
        probe();
        byte[] first = fragment(1);
        fragment(2);
        byte[] early = fragment(3);
        deliver(first, worker);
        deliver(early, worker);
        assertThatThrownBy(() -> deliver(first, worker)).hasMessageContaining("fragment 1 came twice");
        assertThatThrownBy(() -> deliver(early, worker)).hasMessageContaining("fragment 3 came twice");
        assertThat(read(worker)).containsExactly(1);
    }

    @Test
    void aSenderStopsAtItsCreditUntilTheReaderAsksForMore() throws ProtocolException {
        write(client, new byte[100 * ROOM]);
        assertThat(client.isDue()).isFalse();
        deliver(emit(worker), client);
        while (client.isDue()) {
            deliver(emit(client), worker);
        }
        deliver(emit(worker), client);
        assertThat(client.isDue()).isFalse();
        assertThat(read(worker)).hasSize(WINDOW * ROOM);

        worker.grant();
        assertThat(worker.isDue()).isTrue();
        deliver(emit(worker), client);
        assertThat(client.isDue()).isTrue();
    }

    @Test
    void aFragmentBeyondTheCreditIsRefused() throws ProtocolException {
        probe();
        deliver(emit(fragments(~SECRET, 100)), client);
        for (int i = 0; i < WINDOW; i++) {
            deliver(fragment(i), worker);
        }
        assertThatThrownBy(() -> deliver(fragment(9), worker)).hasMessageContaining("without credit");
        assertThat(read(worker)).containsExactly(0, 1, 2, 3);
    }

    @Test
    void anyChangedByteFailsTheChecksumAndLeavesNoBytes() throws ProtocolException {
        probe();
        byte[] message = fragment(7);
        for (int place = Long.BYTES; place < message.length; place++) {
            byte[] changed = message.clone();
            changed[place] ^= 1;
            assertThatThrownBy(() -> deliver(changed, worker))
                    .isInstanceOf(ProtocolException.class)
                    .hasMessageContaining("checksum");
        }
        assertThat(read(worker)).isEmpty();
    }

    @Test
    void aWrongSecretAnEchoAndAScrapAreIgnored() throws ProtocolException {
        probe();
        byte[] message = fragment(7);
        assertThat(deliver(emit(fragments(SECRET + 1, WINDOW)), worker)).isFalse();
        assertThat(deliver(message, client)).isFalse();
        assertThat(deliver(Arrays.copyOf(message, Fragments.HEADER_BYTES - 1), worker))
                .isFalse();
        assertThat(read(client)).isEmpty();
        assertThat(deliver(message, worker)).isTrue();
        assertThat(read(worker)).containsExactly(7);
    }

    private static Fragments fragments(long secret, int window) {
        return new Fragments(secret, window, new ByteQueue(), new Inflow(new ByteQueue()));
    }
}
