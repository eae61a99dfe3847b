package io.rdmo.internal.remote;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReadRequest.Named;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.protocol.RingFrames.Progress;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Sends a worker reads whose fields are at their edges. The sandbox fails the test if the worker logs an error. */
@Tag("slow")
class GarbledReadsTest {
    private static final long[] EDGES = {
        -1, 0, 1, 7, 8, 16, 24, 48, 4088, 4096, 1L << 31, Long.MAX_VALUE, Long.MIN_VALUE
    };
    private static final int RECORDS = 20;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final Random random = new Random(16);

    private long edge() {
        return EDGES[random.nextInt(EDGES.length)];
    }

    private long mostly(long usual) {
        return random.nextInt(4) == 0 ? edge() : usual;
    }

    private Named mostly(Region region) {
        return new Named(random.nextInt(10) == 0 ? "../x" : region.name(), mostly(region.generation()));
    }

    @Test
    void eachIsAnsweredOrRefusedAndTheRingStaysSound() throws IOException {
        Worker worker = sandbox.own(
                Worker.builder().listen("127.0.0.1:0", FabricOptions.defaults()).start(sandbox.directory()));
        Target target = sandbox.open().target("t");
        Region plain = target.create("plain", 4096);
        Region ring = target.createRing("ring", 4096);
        Endpoint out = target.endpoint();
        for (int number = 0; number < RECORDS; number++) {
            out.push(ring, new byte[16]);
        }
        out.flush(PATIENCE);
        long identity = sandbox.store().target("t").control().identity();
        LinkSettings settings = new LinkSettings(Credentials.NONE, null, null, null, PATIENCE);
        Set<String> outcomes = new HashSet<>();
        sandbox.expectError("has failed");

        for (int round = 0; round < 300; round++) {
            ReadRequest request = request(plain, ring, round);
            Deadline deadline = Deadline.after(PATIENCE);
            try (Wire wire = Purpose.READS.dial(Address.parse(worker.address().orElseThrow()), settings, deadline)) {
                wire.send(request.putIn(new Message().put("t").put(identity)), deadline);
                boolean isDone = wire.receive(4096, deadline).number() == 0;
                outcomes.add(request.getClass().getSimpleName() + isDone);
                if (isDone && request instanceof ReadRequest.Ring) {
                    garble(wire);
                }
            }
        }

        assertThat(outcomes).hasSize(8);
        assertThat(sandbox.logged("has failed")).allMatch(line -> line.contains("has failed: "));
        try (RingReader reader =
                eventually().ignoreException(UnavailableException.class).until(ring::reader, _ -> true)) {
            while (reader.next()) {
                assertThat(reader.payload().byteSize()).isEqualTo(16);
            }
            assertThat(reader.position()).isEqualTo(RECORDS * 24);
        }
    }

    private ReadRequest request(Region plain, Region ring, int round) {
        return switch (random.nextInt(4)) {
            case 0 -> new ReadRequest.Range(mostly(plain), edge(), edge());
            case 1 -> new ReadRequest.Row(mostly(plain), mostly(8), mostly(plain), mostly(16), edge(), edge());
            case 2 -> new ReadRequest.Word(mostly(plain), edge(), 1, edge());
            default ->
                new ReadRequest.Ring(
                        mostly(round % 9 == 0 ? plain : ring),
                        random.nextBoolean(),
                        random.nextInt(8) == 0 ? "../x" : "",
                        1,
                        mostly(RingFeed.FIRST),
                        edge());
        };
    }

    private void garble(Wire wire) {
        ByteBuffer frames = RingFrames.buffer(4 * Progress.BYTES);
        while (frames.hasRemaining()) {
            new Progress(mostly(0), edge(), mostly(random.nextInt(4)), edge(), edge()).putIn(frames);
        }
        try {
            for (int end = Progress.BYTES; end <= frames.capacity(); end += Progress.BYTES) {
                wire.connection().write(frames.limit(end).position(end - Progress.BYTES));
                // Takes whatever the worker has said, so that it gets to each question.
                wire.connection().await(SelectionKey.OP_READ, Deadline.after(PATIENCE));
                wire.connection().read(ByteBuffer.allocate(4096));
            }
        } catch (IOException hungUp) {
            return;
        }
    }
}
