package io.rdmo.worker.security;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** This process's TCP and UDP sockets, as the kernel lists them. */
final class Sockets {
    /** As the kernel prints 127.0.0.1. */
    static final String LOOPBACK = "0100007F";

    record Entry(String host, int port, int peerPort) {}

    private Sockets() {}

    static List<Entry> listening() throws IOException {
        return all().stream().filter(entry -> entry.peerPort == 0).toList();
    }

    static List<Entry> connected() throws IOException {
        return all().stream().filter(entry -> entry.peerPort != 0).toList();
    }

    private static List<Entry> all() throws IOException {
        Set<String> own = new HashSet<>();
        for (Path descriptor : Disk.list(Path.of("/proc/self/fd"))) {
            try {
                own.add(Files.readSymbolicLink(descriptor).toString());
            } catch (IOException closedSince) {
                // The listing's own descriptor is among them.
            }
        }
        List<Entry> entries = new ArrayList<>();
        for (String name : List.of("tcp", "tcp6", "udp", "udp6")) {
            Path table = Path.of("/proc/self/net", name);
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                String[] fields = line.strip().split("[ :]+", -1);
                if (own.remove("socket:[" + fields[Math.min(13, fields.length - 1)] + "]")) {
                    entries.add(new Entry(fields[1], Integer.parseInt(fields[2], 16), Integer.parseInt(fields[4], 16)));
                }
            }
        }
        return entries;
    }
}
