package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/**
 * What a worker without a token asks of a client: to prove that the client may write the worker's directory, by holding
 * a write lock there. The kernel grants the lock, so modes, groups, ACLs, read-only mounts and user namespaces all
 * count as they do for a local client. Nothing is written, and there is no secret to keep.
 *
 * <p>The lock's number comes from the whole {@link Handshake}, this challenge included. So a listener that relays
 * another worker's challenge cannot change the {@code connection} field, and the client notices the relay.
 *
 * @param connection the client's address and the worker's
 */
public record Challenge(String directory, String connection) {
    static final int MAX_BYTES = 8192;

    private static final String WAY_OUT = "start the worker with --token-file, and give the client the same file";

    /** The client's side. */
    @FunctionalInterface
    public interface Prover {
        /** Takes the directory's write lock with the given number, and holds the lock until the result is closed. */
        Closeable lock(Path directory, long number) throws IOException;
    }

    /** The worker's side. */
    public interface Verifier {
        Path directory();

        boolean isWriteLocked(long number) throws IOException;
    }

    static Challenge of(Path directory, InetSocketAddress client, InetSocketAddress worker) {
        return new Challenge(directory.toString(), describe(client, worker));
    }

    private static String describe(InetSocketAddress client, InetSocketAddress worker) {
        return Address.of(client) + " " + Address.of(worker);
    }

    static Challenge read(Message message) throws IOException {
        return new Challenge(new String(message.bytes(), UTF_8), new String(message.bytes(), UTF_8));
    }

    byte[] toArray() {
        return new Message().put(directory).put(connection).toArray();
    }

    /** Takes and returns the lock, which must be held until the worker has given its verdict. */
    Closeable meet(Prover prover, long number, InetSocketAddress own, InetSocketAddress peer) throws Denied {
        try {
            Path path = Path.of(directory);
            if (!connection.equals(describe(own, peer)) && !SocketOwners.isTrusted(own, peer, path)) {
                throw new Denied("it has no token, and is reached through another user's relay or another host, which"
                        + " could act in this user's name: connect to the worker itself, or " + WAY_OUT);
            }
            return prover.lock(path, number);
        } catch (Denied e) {
            throw e;
        } catch (IOException | InvalidPathException e) {
            throw refusal();
        }
    }

    Denied refusal() {
        return new Denied(
                "it has no token, so it admits only those who can write its directory, and this process cannot"
                        + " write " + Message.printable(directory, MAX_BYTES) + ": run as a user who can, or "
                        + WAY_OUT);
    }
}
