package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many clients, and admitted clients that misbehave. A worker in a process of its own shows what they cost. */
@Tag("slow")
class CrowdedWorkerTest extends Fixture {
    private static final int CLIENTS = 2000;
    private static final int FIRST_CLIENTS = 100;

    /** How many of the clients open an endpoint, which takes the worker milliseconds. A target allows 1,024. */
    private static final int WRITERS = Integer.getInteger("rdmo.writers", 200);

    /** From the sizing page. */
    private static final long IDLE_CLIENT_KIB = 100;

    private static final long JVM_KIB = 384 << 10;

    private final Deadline deadline = Deadline.after(PATIENCE.multipliedBy(4));
    private final BatchWriter batch = new BatchWriter();
    private Jvm worker;
    private Target target;
    private Region words;
    private long identity;

    private void start(Duration lease) throws IOException {
        worker = Jvm.brief(sandbox, WorkerMain.class, address, Long.toString(lease.toMillis()));
        address = worker.await("ready ");
        target = connect().target(Party.MAIN_TARGET);
        words = target.create("words", 16);
        identity = sandbox.store().target(target.name()).control().identity();
        assertThat(AddOp.write(batch, new RegionOperand(OpsTable.ADD.code(), (int) words.generation()), 0, 1))
                .isNull();
    }

    @Test
    void twoThousandIdleClientsCostUnder100KibEachAndNoThreadAndAllAreServedAgain() throws Exception {
        start(LONG_LEASE);
        List<Link> links = new ArrayList<>();
        join(links, FIRST_CLIENTS);
        long before = status("RssAnon");
        join(links, CLIENTS);

        eventually().untilAsserted(() -> {
            assertThat(status("Threads")).isLessThan(40);
            assertThat((status("RssAnon") - before) / (CLIENTS - FIRST_CLIENTS)).isLessThan(IDLE_CLIENT_KIB);
        });
        IO.println(CLIENTS + " clients: " + before + " KiB with the first " + FIRST_CLIENTS + ", then "
                + status("RssAnon"));
        add(links.subList(0, WRITERS), 2);
        greet(links.subList(WRITERS, CLIENTS));
        eventually().until(() -> words.counter(0) == 2L * WRITERS);
        assertThat(status("RssAnon")).isLessThan(JVM_KIB);
        assertThat(worker.complaints()).isEmpty();
        // Closing the endpoints would take the worker as long as all the rest.
        worker.close();
    }

    /** Each new writer opens an endpoint, and sends one request. Any other client exchanges a frame. */
    private void join(List<Link> links, int total) throws IOException {
        int first = links.size();
        while (links.size() < total) {
            links.add(link());
        }
        List<Link> writers = links.subList(first, Math.min(total, WRITERS));
        for (int i = 0; i < writers.size(); i++) {
            writers.get(i).send(BatchFrames.OPEN, 1, open("e" + (first + i)));
            writers.get(i).transmit();
        }
        expect(writers, BatchFrames.OPENED);
        add(writers, 1);
        greet(links.subList(first + writers.size(), total));
        eventually().until(() -> words.counter(0) == Math.min(total, WRITERS));
    }

    private void greet(List<Link> links) throws IOException {
        for (Link link : links) {
            link.send(BatchFrames.CLOSE, 1, closing());
            link.transmit();
        }
        expect(links, BatchFrames.CLOSED);
    }

    /** Closes an endpoint that is not open, which the worker answers all the same. */
    private static Message closing() {
        return new Message()
                .put(0)
                .put("t")
                .put(1)
                .put("e")
                .put(false)
                .put("1@here")
                .put(7)
                .put(false);
    }

    private void expect(List<Link> links, int type) throws IOException {
        for (Link link : links) {
            assertThat(link.next(deadline).type()).isEqualTo(type);
            // Gives up the link's selector, of which this process could not have 2,000.
            link.park(0, () -> {});
        }
    }

    private void add(List<Link> links, long sequence) throws IOException {
        batch.seal(sequence, 0, (sequence - 1) * batch.length(), 0, BatchLayout.NO_CHECKPOINT);
        for (Link link : links) {
            link.send(BatchFrames.AWAITED, 1, batch.bytes(), 0, batch.length());
            link.transmit();
        }
    }

    @Test
    void slowSilentAndFloodingClientsHoldNoThreadCostLittleAndDisturbNoOne() throws Exception {
        start(LONG_LEASE);
        Endpoint out = target.endpoint("good");
        out.flush(PATIENCE);
        long before = status("RssAnon");
        Random random = new Random(1);

        for (int i = 0; i < 100; i++) {
            dial();
            dial().connection().write(ByteBuffer.wrap(new byte[] {8, 0}));
            dial(Purpose.CALLS).connection().write(ByteBuffer.wrap(new byte[] {100, 0, 0, 0, 1}));
            dial(Purpose.MEMORY);
            // The start of the largest batch, for a channel that is not open.
            frames().connection().write(header(12 << 20, BatchFrames.BATCH));
            byte[] garbage = new byte[4096];
            random.nextBytes(garbage);
            frames().connection().write(ByteBuffer.wrap(garbage));
        }
        Link flooder = link();
        byte[] close = closing().toArray();
        // Each frame has an answer, which the flooder never reads. The worker must stop reading too.
        eventually().pollInterval(BRIEF).until(() -> {
            int unsent = flooder.unsentBytes();
            flooder.transmit();
            boolean isStuck = unsent > 0 && flooder.unsentBytes() == unsent;
            for (; flooder.hasRoom(); flooder.transmit()) {
                flooder.send(BatchFrames.CLOSE, 1, MemorySegment.ofArray(close), 0, close.length);
            }
            return isStuck;
        });

        out.add(words, 8, 5);
        out.flush(PATIENCE);
        assertThat(words.counter(8)).isEqualTo(5);
        eventually().untilAsserted(() -> assertThat(status("Threads")).isLessThan(40));
        assertThat(status("RssAnon") - before).isLessThan(128 << 10);
        assertThat(worker.complaints()).hasSizeLessThan(5).allMatch(line -> line.contains("the peer sent a frame"));
    }

    @Test
    void aWriterThatFallsSilentInMidBatchLosesItsEndpointWithItsLeaseAndLeavesNothingInTheQueue() throws Exception {
        start(SHORT_LEASE);
        Wire wire = dial(Purpose.BATCHES);
        Link link = sandbox.own(LinkSetup.dial(wire, settings(), Role.SENDS_BULK, deadline));
        link.send(BatchFrames.OPEN, 1, open("e"));
        assertThat(link.next(deadline).type()).isEqualTo(BatchFrames.OPENED);
        wire.connection().write(header(1 << 20, BatchFrames.BATCH));
        wire.connection().write(ByteBuffer.wrap(noise(50_000)));

        Endpoint next =
                eventually().ignoreException(UnavailableException.class).until(() -> target.endpoint("e"), _ -> true);
        assertThat(next.add(words, 0, 1)).isEqualTo(1);
        next.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(1);
        next.close();
        worker.finish();
    }

    private static ByteBuffer header(int length, int type) {
        return ByteBuffer.allocate(16)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(length)
                .putInt(type)
                .putLong(1)
                .flip();
    }

    private Message open(String endpoint) {
        return new Message()
                .put(target.name())
                .put(identity)
                .put(endpoint)
                .put(false)
                .put("1@here")
                .put(7)
                .put(false);
    }

    private static LinkSettings settings() {
        return new LinkSettings(Credentials.NONE, null, null, null, PATIENCE);
    }

    private Wire dial() throws IOException {
        return sandbox.own(Dialer.dial(Address.parse(address), Credentials.NONE, WriteAccess::lock, deadline));
    }

    private Wire dial(Purpose purpose) throws IOException {
        Wire wire = dial();
        wire.send(new Message().put(List.of(Purpose.values()).indexOf(purpose)), deadline);
        return wire;
    }

    /** A connection on which the worker expects frames. */
    private Wire frames() throws IOException {
        Wire wire = dial(Purpose.BATCHES);
        sandbox.own(LinkSetup.dial(wire, settings(), Role.SENDS_BULK, deadline));
        return wire;
    }

    private Link link() throws IOException {
        return sandbox.own(LinkSetup.dial(dial(Purpose.BATCHES), settings(), Role.SENDS_BULK, deadline));
    }

    private long status(String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + worker.pid() + "/status")).stream()
                .filter(line -> line.startsWith(field + ":"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
