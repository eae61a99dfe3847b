package io.rdmo.internal.monitor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A worker that answers HTTP on loopback, and a target {@code t} with a log of 4 KiB. */
abstract class MonitoredTest {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    @TempDir
    Path directory;

    Rdmo rdmo;
    Target target;
    Pointer tail;
    Supervisor worker;
    Address address = Address.parse("127.0.0.1:0");

    @BeforeEach
    void makeTarget() {
        rdmo = Rdmo.open(directory);
        target = rdmo.target("t");
        tail = target.create("tails", 4096).pointer(0, target.create("log", 4096));
    }

    @AfterEach
    void close() {
        rdmo.close();
        if (worker != null) {
            worker.close();
        }
    }

    void start() throws IOException {
        start(false, PATIENCE);
    }

    void start(boolean sync, Duration patience) throws IOException {
        worker = Supervisor.start(
                directory, new Settings(1, 1 << 30, 1 << 20, sync, null, new HttpSettings(address, patience)));
        address = Address.parse(worker.httpAddress().orElseThrow());
    }

    Socket connect(String request) throws IOException {
        Socket socket = new Socket(address.host(), address.port());
        socket.setSoTimeout((int) PATIENCE.toMillis());
        socket.getOutputStream().write(request.getBytes(ISO_8859_1));
        return socket;
    }

    /** The whole response. */
    String send(String request) throws IOException {
        try (Socket socket = connect(request)) {
            return rest(socket);
        }
    }

    static String rest(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }

    static String request(String path) {
        return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    }

    /** The code, a space and the body. */
    String get(String path) throws IOException {
        String response = send(request(path));
        return response.substring(9, 13) + response.substring(response.indexOf("\r\n\r\n") + 4);
    }

    String page() throws IOException {
        String page = get("/metrics");
        assertThat(page).startsWith("200 ");
        return page.substring(4);
    }

    /** Each series' value, by its name without {@code rdmo_} and its labels without quotes. */
    Map<String, Double> metrics() throws IOException {
        return page().lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.replaceFirst("^rdmo_", "").replace("\"", "").split(" ", -1))
                .collect(Collectors.toMap(words -> words[0], words -> Double.valueOf(words[1])));
    }

    double metric(String series) throws IOException {
        Map<String, Double> metrics = metrics();
        assertThat(metrics).containsKey(series);
        return metrics.get(series);
    }

    /** A group is counted just after it is answered. */
    void awaitMetric(String series, double value) {
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(metrics()).containsEntry(series, value));
    }

    Path queueFile(String endpoint) throws IOException {
        try (Stream<Path> files = Files.walk(directory.resolve("targets/t/endpoints/" + endpoint))) {
            return files.filter(file -> file.toString().endsWith(".cq4"))
                    .findAny()
                    .orElseThrow();
        }
    }
}
