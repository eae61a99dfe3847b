package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.access.AccessFiles;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.AdmissionPolicy;
import io.rdmo.internal.link.Connection;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.Listener;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.WriteAccess;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** TLS connections between a dialer and a listener, with no worker behind it. */
class ConnectionTest extends Guarded {
    private final List<String> denials = new CopyOnWriteArrayList<>();
    private final BlockingQueue<Wire> proved = new LinkedBlockingQueue<>();
    private FutureTask<Void> admission;
    private volatile boolean stopping;
    private Credentials credentials;
    private Listener listener;

    private record Ends(Wire client, Wire worker) {}

    @BeforeEach
    void listen() throws IOException {
        credentials = Credentials.read(with(TOKEN).tokenFile().orElseThrow());
        AdmissionPolicy policy =
                new AccessFiles(credentials, null, sandbox.store().path(), "127.0.0.1", InstantSource.system()).get();
        listener = sandbox.own(Listener.open(
                new Address("127.0.0.1", 0), () -> policy, sandbox.own(new WriteAccess(sandbox.store()))));
        admission = start(() -> {
            while (!stopping) {
                proved.addAll(listener.accept(PATIENCE, denials::add));
            }
            return null;
        });
    }

    @AfterEach
    void stopAdmitting() throws Exception {
        stopping = true;
        listener.wake();
        admission.get();
        proved.forEach(Wire::close);
    }

    private List<Wire> accept(Duration longest) {
        List<Wire> wires = new ArrayList<>();
        try {
            Optional.ofNullable(proved.poll(longest.toNanos(), TimeUnit.NANOSECONDS))
                    .ifPresent(wires::add);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        proved.drainTo(wires);
        wires.forEach(sandbox::own);
        return wires;
    }

    private Wire dial(int port, Duration longest) throws IOException {
        return Dialer.dial(new Address("127.0.0.1", port), credentials, WriteAccess::lock, Deadline.after(longest));
    }

    private Ends connect() throws IOException {
        Wire client = sandbox.own(dial(listener.address().port(), PATIENCE));
        while (true) {
            for (Wire worker : accept(PATIENCE)) {
                if (worker.connection().secret() == client.connection().secret()) {
                    return new Ends(client, worker);
                }
            }
        }
    }

    @Test
    void bytesArriveWholeAndInOrderWhateverTheSizesOfWritesReadsAndTrims() throws IOException {
        Ends ends = connect();
        Connection out = ends.client.connection();
        Connection in = ends.worker.connection();
        Random random = new Random(1);
        // Enough, as it is both encrypted and decrypted, to pass the point at which records are copied to arrays.
        byte[] sent = new byte[40 << 20];
        random.nextBytes(sent);
        ByteBuffer source = ByteBuffer.allocateDirect(sent.length).put(sent).flip();
        ByteBuffer sink = ByteBuffer.allocateDirect(sent.length);

        for (int written = 0, read = 0; read < sent.length; ) {
            int first = Math.min(sent.length - written, size(random));
            int second = Math.min(sent.length - written - first, size(random));
            ByteBuffer[] parts = {source.slice(written, first), source.slice(written + first, second)};
            written += (int) out.write(parts, 0, 2);
            // The first half is written before any is read, if the socket takes it, so that writes are left unsent.
            if (written > sent.length / 2 || !out.flush()) {
                read += in.read(sink.slice(read, Math.min(sent.length - read, size(random))));
            }
            (random.nextBoolean() ? in : out).trim();
        }

        assertThat(in.isEncrypted()).isTrue();
        assertThat(sink.mismatch(ByteBuffer.wrap(sent))).isEqualTo(-1);
        out.close();
        eventually().until(() -> in.read(ByteBuffer.allocate(1)) == -1);
    }

    @Tag("slow")
    @Test
    void stalledConnectionsThatHoldEveryLargeRecordBufferStopNoOther() throws IOException {
        ByteBuffer bulk = ByteBuffer.allocateDirect(1 << 20);
        for (int i = 0; i < 65; i++) {
            Ends stalled = connect();
            stalled.client.connection().channel().setOption(StandardSocketOptions.SO_RCVBUF, 4096);
            stalled.worker.connection().channel().setOption(StandardSocketOptions.SO_SNDBUF, 4096);
            assertThat(stalled.worker.offer(bulk.clear())).isFalse();
        }
        Ends ends = connect();
        byte[] sent = new byte[1 << 20];
        new Random(1).nextBytes(sent);
        ByteBuffer source = bulk.clear().put(sent).flip();
        ByteBuffer sink = ByteBuffer.allocate(sent.length);

        for (Deadline deadline = Deadline.after(PATIENCE); sink.hasRemaining() && !deadline.hasPassed(); ) {
            ends.client.offer(source);
            ends.worker.connection().read(sink);
        }

        assertThat(sink.flip()).isEqualTo(ByteBuffer.wrap(sent));
    }

    @Test
    void nothingIsSentOfAWriteFromAFileThatHasBeenCutShort() throws IOException {
        Ends ends = connect();
        try (FileChannel file = FileChannel.open(sandbox.file("queue"), CREATE, READ, WRITE);
                Arena arena = Arena.ofConfined()) {
            ByteBuffer payload = file.map(FileChannel.MapMode.READ_WRITE, 0, 128 << 10, arena)
                    .asByteBuffer();
            file.truncate(64 << 10);

            assertThatThrownBy(() -> ends.worker.connection().write(payload)).isInstanceOf(InternalError.class);
        }

        assertThat(ends.worker.connection().flush()).isTrue();
        ends.worker.close();
        assertThatThrownBy(() -> ends.client.read(ByteBuffer.allocate(1), Deadline.after(PATIENCE)))
                .isInstanceOf(EOFException.class);
    }

    private static int size(Random random) {
        return random.nextInt(1 << random.nextInt(20));
    }

    @Test
    void theRestOfARecordIsReportedAsBuffered() throws IOException {
        Ends ends = connect();
        Connection in = ends.worker.connection();
        ends.client.connection().write(ByteBuffer.allocate(2));

        eventually().until(() -> in.read(ByteBuffer.allocate(1)) == 1);
        assertThat(in.hasBufferedInput()).isTrue();
        assertThat(in.read(ByteBuffer.allocate(9))).isEqualTo(1);
        assertThat(in.hasBufferedInput()).isFalse();
    }

    @Test
    void aWireThatHasLongBeenIdleWaitsWithoutASelectorAndLosesNoByte() throws Exception {
        Ends ends = connect();
        FutureTask<Message> received = start(() -> ends.worker.receive(64, Deadline.after(PATIENCE)));

        eventually().until(ends.worker.connection().channel()::isBlocking);
        ends.client.send(new Message().put("late"), Deadline.after(PATIENCE));

        assertThat(received.get().text()).isEqualTo("late");
    }

    @Tag("slow")
    @Test
    void aCrowdLargerThanTheRoomForStrangersIsAdmittedAndEachIdleEndKeepsUnder20KiB() throws Exception {
        int crowd = Integer.getInteger("rdmo.crowd", 400);
        connect();
        long before = liveHeapBytes();
        List<FutureTask<Wire>> clients = new ArrayList<>();
        for (int i = 0; i < crowd; i++) {
            clients.add(start(this::dialPersistently));
        }
        for (FutureTask<Wire> client : clients) {
            sandbox.own(client.get());
        }

        eventually().until(() -> proved.size() >= crowd);
        assertThat(denials).isEmpty();
        assertThat((liveHeapBytes() - before) / (2L * crowd)).isLessThan(20 << 10);
    }

    /** A client tries again if it is evicted. */
    private Wire dialPersistently() throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                return dial(listener.address().port(), PATIENCE);
            } catch (IOException evicted) {
                if (tries == 10) {
                    throw evicted;
                }
            }
        }
    }

    private static long liveHeapBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    @Tag("slow")
    @Test
    void aHandshakeThatIsDamagedAnywhereFailsCleanlyOrIsSound() throws Exception {
        ServerSocket relay = sandbox.own(new ServerSocket(0, 1, HOST));
        int failures = 0;
        for (int seed = 0; seed < Integer.getInteger("rdmo.handshakes", 120); seed++) {
            Random random = new Random(seed * 1_000_003L);
            boolean towardsWorker = seed % 2 == 0;
            FutureTask<Void> relayed = start(() -> {
                try (Socket client = relay.accept();
                        Socket worker = new Socket(HOST, listener.address().port())) {
                    FutureTask<Void> up = start(() -> pass(client, worker, towardsWorker ? random : null));
                    pass(worker, client, towardsWorker ? null : random);
                    return up.get();
                }
            });
            // A damaged length leaves both sides waiting, so the client's patience is short.
            try (Wire client = dial(relay.getLocalPort(), Duration.ofMillis(150))) {
                long secret = client.connection().secret();
                eventually()
                        .alias("seed " + seed)
                        .until(() -> accept(Duration.ofMillis(10)).stream()
                                .anyMatch(worker -> worker.connection().secret() == secret));
            } catch (IOException refused) {
                failures++;
            }
            relayed.get();
        }

        assertThat(failures).isGreaterThan(60);
        eventually()
                .ignoreExceptions()
                .until(() -> connect().worker.connection().isEncrypted());
    }

    /** Copies a stream, and damages one place in it if given a source of chance. */
    private static Void pass(Socket from, Socket to, Random random) {
        int untilDamage = random == null ? -1 : random.nextInt(random.nextBoolean() ? 200 : 700);
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[4096];
            for (int length; (length = from.getInputStream().read(bytes)) > 0; untilDamage -= length) {
                byte[] part = Arrays.copyOf(bytes, length);
                to.getOutputStream()
                        .write(untilDamage >= 0 && untilDamage < length ? damage(part, untilDamage, random) : part);
            }
        } catch (IOException hungUp) {
            return null;
        }
        return null;
    }

    private static byte[] damage(byte[] part, int at, Random random) {
        byte[] noise = new byte[1 << random.nextInt(18)];
        random.nextBytes(noise);
        ByteBuffer longer = ByteBuffer.allocate(part.length + noise.length);
        switch (random.nextInt(4)) {
            case 0 -> part[at] = (byte) (part[at] ^ 1 << random.nextInt(8));
            case 1 -> Arrays.fill(part, at, Math.min(part.length, at + 4), (byte) -1);
            case 2 -> Arrays.fill(part, at, part.length, (byte) 0);
            default -> {
                return longer.put(part, 0, at)
                        .put(noise)
                        .put(part, at, part.length - at)
                        .array();
            }
        }
        return part;
    }
}
