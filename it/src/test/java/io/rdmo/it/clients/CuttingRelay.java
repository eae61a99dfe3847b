package io.rdmo.it.clients;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes connections on between two Unix sockets, and cuts each after a random number of bytes of replies. */
final class CuttingRelay implements AutoCloseable {
    private final ServerSocketChannel port = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger cutsInMidReply = new AtomicInteger();
    private final UnixDomainSocketAddress worker;

    CuttingRelay(Path socket, Path workersSocket, long seed) throws IOException {
        worker = UnixDomainSocketAddress.of(workersSocket);
        port.bind(UnixDomainSocketAddress.of(socket));
        threads.execute(() -> accept(new SplittableRandom(seed)));
    }

    int cutsInMidReply() {
        return cutsInMidReply.get();
    }

    private void accept(SplittableRandom random) {
        try {
            while (true) {
                SocketChannel client = port.accept();
                int replyBytes = random.nextInt(1 << random.nextInt(6, 14));
                threads.execute(() -> pass(client, replyBytes));
            }
        } catch (IOException closed) {
            // The test has ended.
        }
    }

    private void pass(SocketChannel client, int replyBytes) {
        try (client;
                SocketChannel server = SocketChannel.open(worker)) {
            threads.execute(() -> copy(client, server, Long.MAX_VALUE));
            copy(server, client, replyBytes);
        } catch (IOException noWorker) {
            // The client tries again.
        }
    }

    private void copy(SocketChannel from, SocketChannel to, long limit) {
        ByteBuffer bytes = ByteBuffer.allocate(1 << 16);
        try (to) {
            for (long left = limit; left > 0 && from.read(bytes.clear()) > 0; left -= bytes.limit()) {
                if (left < bytes.flip().limit() && bytes.get((int) left - 1) != '\n') {
                    cutsInMidReply.incrementAndGet();
                }
                to.write(bytes.limit((int) Math.min(left, bytes.limit())));
            }
        } catch (IOException ended) {
            // Closing the other socket tells the other end.
        }
    }

    @Override
    public void close() throws IOException {
        port.close();
        threads.shutdownNow();
        threads.close();
    }
}
