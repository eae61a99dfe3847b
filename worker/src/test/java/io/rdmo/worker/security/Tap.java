package io.rdmo.worker.security;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A proxy on loopback that records what it passes on. A thread copies each direction of each connection. */
final class Tap implements AutoCloseable {
    /** For each connection, what the client said, and then what the worker did. */
    final List<ByteArrayOutputStream> streams = new CopyOnWriteArrayList<>();

    private final ServerSocket connectionGuard = new ServerSocket(0, 16, Guarded.HOST);

    Tap(int workerPort) throws IOException {
        Thread.ofPlatform().start(() -> serve(workerPort));
    }

    int port() {
        return connectionGuard.getLocalPort();
    }

    private void serve(int workerPort) {
        try {
            while (true) {
                Socket client = connectionGuard.accept();
                Socket worker = new Socket(Guarded.HOST, workerPort);
                pass(client, worker);
                pass(worker, client);
            }
        } catch (IOException closed) {
            return;
        }
    }

    private void pass(Socket from, Socket to) {
        ByteArrayOutputStream record = new ByteArrayOutputStream();
        streams.add(record);
        Thread.ofPlatform().start(() -> {
            try (from;
                    to) {
                byte[] bytes = new byte[4096];
                for (int length; (length = from.getInputStream().read(bytes)) > 0; ) {
                    record.write(bytes, 0, length);
                    to.getOutputStream().write(bytes, 0, length);
                }
            } catch (IOException hungUp) {
                return;
            }
        });
    }

    @Override
    public void close() throws IOException {
        connectionGuard.close();
    }
}
