package io.rdmo.bench;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** What the peers that are programs of their own have in common. */
final class Programs {
    static final String LOOPBACK = "127.0.0.1";

    private Programs() {}

    /** How to install the program, unless it is on the path. */
    static Optional<String> missing(String program, String debianPackage) {
        boolean found = Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
        return found
                ? Optional.empty()
                : Optional.of(program + " is not on the PATH; on Debian: apt-get install " + debianPackage);
    }

    static InetSocketAddress onLoopback(int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(LOOPBACK), port);
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
