package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Admitted clients that ask for much and read nothing. Under the long lease, only making room gets others through. */
@Tag("slow")
class UnreadAnswersTest extends Fixture {
    /** From the page on limits. */
    private static final int READ_PLACES = 512;

    private static final LinkSettings SETTINGS = new LinkSettings(Credentials.NONE, null, null, null, PATIENCE);

    private final Deadline deadline = Deadline.after(PATIENCE);
    private Target target;
    private Region data;
    private long identity;

    @BeforeEach
    void start() throws IOException {
        startWorker(LONG_LEASE);
        target = connect().target("t");
        data = target.create("data", 64 << 20);
        identity = sandbox.store().target("t").control().identity();
    }

    private Wire dial(Purpose purpose) throws IOException {
        return sandbox.own(purpose.dial(Address.parse(address), SETTINGS, deadline));
    }

    private Message read(int length) {
        return Call.READ
                .ask("t", identity)
                .put("data")
                .put(data.generation())
                .put(0)
                .put(length);
    }

    /** Counts the threads that are inside a method whose qualified name has that part. */
    private static long threadsIn(String part) {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Arrays.stream(stack).anyMatch(frame -> frame.toString().contains(part)))
                .count();
    }

    @Test
    void callersThatReadNothingHoldNoThreadDelayNoOneAndGetEveryAnswerOnceTheyRead() throws IOException {
        // Far more answers than the kernel buffers for a socket.
        int rounds = 1000;
        List<Wire> deaf = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Wire wire = dial(Purpose.CALLS);
            for (int round = 0; round < rounds; round++) {
                wire.send(round % 10 == 0 ? Call.LIST.ask("t", identity) : read(Call.MAX_READ_BYTES), deadline);
            }
            deaf.add(wire);
        }

        eventually().until(() -> threadsIn(".CallIntake.") == 0);
        requireStart(data, new byte[Call.MAX_READ_BYTES]);
        assertThat(target.regions()).hasSize(1);

        // Had the worker waited for these sockets on threads, it would have hung up on them by now.
        for (int round = 0; round < rounds; round++) {
            Message answer = deaf.getFirst().receive(Wire.MAX_MESSAGE_BYTES, deadline);
            assertThat(answer.number()).isZero();
            assertThat(round % 10 == 0 ? answer.number() : answer.bytes().length)
                    .isEqualTo(round % 10 == 0 ? 1 : Call.MAX_READ_BYTES);
        }
    }

    @Test
    void aCallCannotReadMoreThanItsLimit() throws IOException {
        Wire wire = dial(Purpose.CALLS);

        wire.send(read(Call.MAX_READ_BYTES + 1), deadline);

        assertThatThrownBy(() -> Answer.open(wire.receive(4096, deadline))).hasMessageContaining("0 to 16384");
    }

    @Test
    void silentReadersTakeNoPlaceAndOneThatHasStoppedReadingMakesRoom() throws IOException {
        List<Wire> deaf = new ArrayList<>();
        for (int i = 0; i < READ_PLACES; i++) {
            deaf.add(dial(Purpose.READS));
        }
        assertThat(threadsIn(".ReadSession.")).isZero();

        // Most places go to waits, which cost the kernel no buffers, and which the worker must not evict.
        ReadRequest.Named region = new ReadRequest.Named("data", data.generation());
        Wire stalled = deaf.removeLast();
        stalled.send(request(new ReadRequest.Range(region, 0, data.size())), deadline);
        for (Wire wire : deaf) {
            wire.send(request(new ReadRequest.Word(region, 0, 0, Long.MAX_VALUE)), deadline);
        }
        eventually().until(() -> threadsIn(".ReadSession.") == READ_PLACES);

        requireStart(data, new byte[1 << 20]);

        ByteBuffer range = ByteBuffer.allocate((int) data.size());
        assertThatThrownBy(() -> stalled.read(range, deadline)).isInstanceOf(EOFException.class);
        assertThat(deaf).noneMatch(wire -> wire.look() == Wire.Silence.GONE);
    }

    @Test
    void hostsThatAreRefusedAndNeverHangUpHoldNoThreadAndStillLearnWhy() throws IOException {
        List<Link> hosts = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            hosts.add(sandbox.own(LinkSetup.dial(dial(Purpose.MEMORY), SETTINGS, Role.SERVES_MEMORY, deadline)));
        }
        Message expose =
                new Message().put("absent").put(1).put("r").put(4096).put(0).put("/r");
        expose.put(1).put(2).put("1@host").put(3).put(0).put(4).put(5).put("");

        for (Link host : hosts) {
            host.send(ExposeFrame.FRAME, 0, expose);
            host.transmit();
        }

        for (Link host : hosts) {
            Message answer = host.next(deadline).message();
            assertThatThrownBy(() -> Answer.open(answer)).hasMessageContaining("target absent is gone");
        }
        assertThat(threadsIn(".Link.linger(")).isZero();
        for (Link host : hosts) {
            assertThatThrownBy(() -> host.next(deadline)).hasMessageContaining("closed the connection");
        }
    }

    private Message request(ReadRequest request) {
        return request.putIn(new Message().put("t").put(identity));
    }
}
