package io.rdmo.internal.link;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.access.AccessFiles;
import io.rdmo.it.fuzz.FuzzTarget;
import io.rdmo.testing.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLEngine;

/** An input is a byte that picks the side and whether it has a token, and then all that its peer sends on loopback. */
public final class HandshakeFuzz implements FuzzTarget, Challenge.Verifier {
    private static final int WITH_TOKEN = 1;
    private static final int TO_CLIENT = 2;

    private final Path scratch;
    private final Credentials credentials;
    private final AdmissionPolicy policy;
    private final ServerSocketChannel port =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final Address address = Address.of((InetSocketAddress) port.getLocalAddress());

    public HandshakeFuzz(Path scratch) throws IOException {
        this.scratch = scratch;
        credentials = Credentials.read(Files.writeString(scratch.resolve("token"), "kWq3v9ZxT1bN7mLp0cRs"));
        policy = new AccessFiles(credentials, null, scratch, address.host(), InstantSource.system()).get();
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        SSLEngine client = policy.tls().clientEngine(address);
        ByteBuffer hello = ByteBuffer.allocate(RecordBuffers.RECORD_BYTES);
        client.wrap(ByteBuffer.allocate(0), hello);
        byte[] clientHello = Arrays.copyOf(hello.array(), hello.position());

        SSLEngine worker = policy.tls().workerEngine();
        worker.unwrap(hello.flip(), ByteBuffer.allocate(RecordBuffers.RECORD_BYTES));
        worker.getDelegatedTask().run();
        worker.wrap(ByteBuffer.allocate(0), hello.clear());
        byte[] serverHello = Arrays.copyOf(hello.array(), hello.position());

        byte[] proof = new byte[Token.PROOF_BYTES];
        byte[] challenge = new Message()
                .put(new Challenge(scratch.toString(), "").toArray())
                .toArray();
        return List.of(
                seed(0, 0, proof),
                seed(WITH_TOKEN, Greeting.HAS_TOKEN, clientHello),
                seed(TO_CLIENT, 0, challenge, proof),
                seed(TO_CLIENT | WITH_TOKEN, Greeting.HAS_TOKEN | Greeting.TLS_FOLLOWS, serverHello));
    }

    private static byte[] seed(int mode, int flags, byte[]... steps) {
        ByteArrayOutputStream input = new ByteArrayOutputStream();
        input.write(mode);
        input.writeBytes(Greeting.fresh(flags).bytes());
        List.of(steps).forEach(input::writeBytes);
        return input.toByteArray();
    }

    @Override
    public String run(byte[] input) throws Exception {
        if (input.length == 0) {
            return "empty";
        }
        byte[] sent = Arrays.copyOfRange(input, 1, input.length);
        boolean hasToken = (input[0] & WITH_TOKEN) != 0;
        return (input[0] & TO_CLIENT) != 0
                ? toClient(sent, hasToken ? credentials : Credentials.NONE)
                : toWorker(sent, hasToken ? policy : AdmissionPolicy.LOCAL);
    }

    private String toWorker(byte[] sent, AdmissionPolicy admits) throws IOException {
        try (Socket peer = new Socket(address.host(), address.port());
                Connection connection = new Connection(port.accept())) {
            peer.getOutputStream().write(sent);
            Stranger stranger = new Stranger(connection, this);
            try {
                // The greeting and the first message of TLS are heard before the peer's end.
                stranger.advance(admits);
                stranger.advance(admits);
                peer.shutdownOutput();
                for (Deadline end = Deadline.after(Sandbox.PATIENCE); !end.hasPassed(); ) {
                    require(stranger.stage() != Stranger.Stage.ADMITTED, "a peer without the token is not admitted");
                    stranger.advance(admits);
                }
            } catch (IOException e) {
                return stranger.stage() == Stranger.Stage.TLS ? "answered" : e instanceof Denied ? "denied" : "dropped";
            }
        }
        throw new AssertionError("the worker goes on waiting for a peer that has hung up");
    }

    private String toClient(byte[] sent, Credentials own) throws Exception {
        FutureTask<Long> peer = new FutureTask<>(() -> {
            try (Socket socket = port.accept().socket()) {
                socket.getOutputStream().write(sent);
                socket.shutdownOutput();
                return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
            } catch (IOException reset) {
                return 0L;
            }
        });
        Thread.ofPlatform().start(peer);
        try (Wire _ = Dialer.dial(address, own, (_, _) -> () -> {}, Deadline.after(Sandbox.PATIENCE))) {
            throw new AssertionError("the client trusts a peer that has proved nothing");
        } catch (IOException e) {
            require(!(e instanceof SocketTimeoutException), "the client does not wait for a peer that has hung up");
        }
        peer.get();
        return "gave up";
    }

    @Override
    public Path directory() {
        return scratch;
    }

    @Override
    public boolean isWriteLocked(long number) {
        return false;
    }
}
