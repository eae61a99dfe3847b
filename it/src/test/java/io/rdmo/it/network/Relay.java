package io.rdmo.it.network;

import io.rdmo.internal.os.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Passes connections on to a worker on loopback. A link of either carrier ends with its connection, so this can cut it. */
public final class Relay implements AutoCloseable {
    private final InetAddress loopback = InetAddress.getLoopbackAddress();
    private final ServerSocket port = new ServerSocket(0, 0, loopback);
    private final int workerPort;
    private final List<Socket> sockets = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final Thread acceptor = Thread.ofPlatform().name("relay").unstarted(this::accept);
    private boolean isCut;

    public Relay(String worker) throws IOException {
        workerPort = Integer.parseInt(worker.substring(worker.lastIndexOf(':') + 1));
        acceptor.start();
    }

    public String address() {
        return loopback.getHostAddress() + ":" + port.getLocalPort();
    }

    private void accept() {
        while (!port.isClosed()) {
            try {
                pass(port.accept());
            } catch (IOException closedOrRefused) {
                // The client tries again.
            }
        }
    }

    private synchronized void pass(Socket client) throws IOException {
        if (isCut) {
            client.close();
            return;
        }
        sockets.add(client);
        Socket worker;
        try {
            worker = new Socket(loopback, workerPort);
        } catch (IOException noWorker) {
            client.close();
            throw noWorker;
        }
        sockets.add(worker);
        threads.add(Thread.ofPlatform().name("relay").start(() -> copy(client, worker)));
        threads.add(Thread.ofPlatform().name("relay").start(() -> copy(worker, client)));
    }

    private static void copy(Socket from, Socket to) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException ended) {
            // Closing both sockets tells both ends.
        }
    }

    /** Ends every connection, and each new one until it is healed. To the worker, the clients have died. */
    synchronized void cut() throws IOException {
        isCut = true;
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.forEach(Threads::join);
        sockets.clear();
        threads.clear();
    }

    synchronized void heal() {
        isCut = false;
    }

    /** How many it has passed on since the last cut. */
    synchronized int connections() {
        return threads.size() / 2;
    }

    @Override
    public void close() throws IOException {
        port.close();
        Threads.join(acceptor);
        cut();
    }
}
