package io.rdmo.internal.monitor;

import static io.rdmo.internal.monitor.RequestThreads.MAX_REQUESTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rdmo.Endpoint;
import io.rdmo.internal.link.Address;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HttpTest extends MonitoredTest {
    private final List<Socket> clients = new ArrayList<>();

    @AfterEach
    void disconnect() throws IOException {
        for (Socket client : clients) {
            client.close();
        }
    }

    private static Set<String> socketsOfThisProcess() throws IOException {
        Set<String> sockets = new HashSet<>();
        for (String descriptor : Path.of("/proc/self/fd").toFile().list()) {
            Path link = Path.of("/proc/self/fd", descriptor);
            if (Files.isSymbolicLink(link)) {
                sockets.add(Files.readSymbolicLink(link).toString());
            }
        }
        sockets.removeIf(file -> !file.startsWith("socket:"));
        return sockets;
    }

    @Test
    void nothingListensUnlessAsked() throws IOException {
        Set<String> before = socketsOfThisProcess();
        try (Worker quiet = Worker.start(directory)) {
            assertThat(quiet.httpAddress()).isEmpty();
            assertThat(before).containsAll(socketsOfThisProcess());
        }
        try (Worker _ = Worker.builder().http("127.0.0.1:0").start(directory)) {
            assertThat(before.containsAll(socketsOfThisProcess())).isFalse();
        }
    }

    @Test
    void anEmbeddedWorkerAnswersTheJdksClientAndEndsItsThreads() throws Exception {
        try (Worker embedded = Worker.builder().http("127.0.0.1:0").start(directory);
                HttpClient client = HttpClient.newHttpClient()) {
            URI uri = URI.create("http://" + embedded.httpAddress().orElseThrow() + "/metrics");
            for (int scrape = 0; scrape < 3; scrape++) {
                var response = client.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());

                assertThat(response.headers().firstValue("Content-Type"))
                        .contains("text/plain; version=0.0.4; charset=utf-8");
                assertThat(response.body()).contains("rdmo_backlog_bytes{target=\"t\"} 0.0");
            }
        }
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .map(Thread::getName)
                .noneMatch(name -> name.matches("rdmo-http.*|rdmo-metrics|HTTP-Dispatcher|idle-timeout-task")));
    }

    @Test
    void aPortThatIsTakenFailsTheStartAndLeavesTheDirectoryFree() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String where = "127.0.0.1:" + taken.getLocalPort();
            Set<String> before = socketsOfThisProcess();

            assertThatThrownBy(() -> Worker.builder().http(where).start(directory))
                    .isInstanceOf(IOException.class)
                    .hasMessage("cannot listen on " + where + ": Address already in use");
            assertThat(before).containsAll(socketsOfThisProcess());
        }
        start();
        assertThat(get("/livez")).startsWith("200");
    }

    @Test
    void itTakesTheFormsOfARequestThatClientsSend() throws IOException {
        start();

        assertThat(List.of(
                        "GET /livez HTTP/1.0\r\n\r\n",
                        "\r\nGET /livez?verbose=1 HTTP/1.1\r\n\r\n",
                        "GET http://localhost:1/livez HTTP/1.1\r\n\r\n",
                        request("/livez") + request("/metrics")))
                .allSatisfy(request ->
                        assertThat(send(request)).startsWith("HTTP/1.1 200 OK").endsWith("\r\n\r\nlive\n"));
        assertThat(send("HEAD /livez HTTP/1.1\r\n\r\n"))
                .startsWith("HTTP/1.1 200 OK")
                .containsIgnoringCase("Content-Length: 5\r\n")
                .endsWith("\r\n\r\n");
        try (Socket slow = connect("")) {
            slow.setTcpNoDelay(true);
            for (int next : request("/metrics").chars().toArray()) {
                slow.getOutputStream().write(next);
                assertThat(get("/livez")).startsWith("200");
            }
            slow.shutdownOutput();
            assertThat(rest(slow)).contains("rdmo_disk_free_bytes");
        }
    }

    @Test
    void allElseGetsAnErrorThatRepeatsNoneOfIt() throws IOException {
        start();

        assertThat(get("/%3Cscript%3E")).isEqualTo("404 the paths are /metrics, /livez and /readyz\n");
        assertThat(send("POST /metrics HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"))
                .startsWith("HTTP/1.1 405")
                .contains("Allow: GET, HEAD\r\n");
        assertThat(send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")).startsWith("HTTP/1.1 404");
        assertThat(send("\0\377\1\r\n\r\n")).startsWith("HTTP/1.1 400");
        assertThat(send("GET /<script> HTTP/1.1\r\n\r\n"))
                .startsWith("HTTP/1.1 400")
                .doesNotContain("script");
    }

    @Test
    void aHeadWithoutEndIsCutOff() throws IOException {
        start(false, Duration.ofHours(1));

        assertThatThrownBy(() -> send("GET /" + "a".repeat(1 << 20))).isInstanceOf(SocketException.class);
        assertThat(get("/livez")).isEqualTo("200 live\n");
    }

    @Test
    void eachAddressOfANameAnswersOnTheSamePort() throws IOException {
        address = Address.parse("localhost:0");
        start();

        for (InetAddress host : InetAddress.getAllByName("localhost")) {
            if (NetworkInterface.getByInetAddress(host) != null) {
                address = new Address(host.getHostAddress(), address.port());
                assertThat(get("/livez")).isEqualTo("200 live\n");
            }
        }
    }

    @Test
    void silentClientsHoldUpNoProbeAndTakeNoThread() throws IOException {
        start(false, Duration.ofHours(1));
        for (int i = 0; i < 512; i++) {
            clients.add(connect(""));
        }

        assertThat(get("/livez")).isEqualTo("200 live\n");
        assertThat(page()).contains("rdmo_endpoints");
        await().until(() -> requestThreads() == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET /livez HT", "HEAD /livez HTTP/1.1\r\nContent-Length: 1\r\n\r\n"})
    void theOldestOfTooManySlowClientsMakeWayForAProbe(String unfinished) throws IOException {
        start(false, Duration.ofHours(1));
        for (int i = 0; i < 3 * MAX_REQUESTS; i++) {
            clients.add(connect(unfinished));
            assertThat(get("/livez")).isEqualTo("200 live\n");
        }

        assertThat(page()).contains("rdmo_endpoints");
        assertThat(requestThreads()).isBetween(1L, (long) MAX_REQUESTS);
        for (Socket old : clients.subList(0, MAX_REQUESTS)) {
            assertThat(rest(old)).isEmpty();
        }
        worker.close();
        assertThat(requestThreads()).isZero();
    }

    private static long requestThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("rdmo-http-request"))
                .count();
    }

    @Test
    void aClientThatNeverFinishesIsDisconnected() throws IOException {
        start(false, Duration.ofSeconds(1));

        assertThat(send("GET /livez HTTP/1.1\r\n")).isEmpty();
    }

    @Test
    void scrapesThatWaitForTheDiskAreBoundedAndHoldUpNoProbe() throws Exception {
        target.pause(PATIENCE);
        start(false, Duration.ofHours(1));
        try (Endpoint out = target.endpoint("e")) {
            out.append(tail, new byte[8]);
        }
        try (Jam _ = new Jam(queueFile("e"), directory)) {
            for (int i = 0; i < 3 * MAX_REQUESTS; i++) {
                clients.add(connect(request("/metrics")));
                assertThat(get("/livez")).isEqualTo("200 live\n");
            }
            for (Socket old : clients.subList(0, 2 * MAX_REQUESTS)) {
                assertThat(rest(old)).isEmpty();
            }
        }
        assertThat(rest(clients.getLast())).contains("rdmo_backlog_requests{target=\"t\"} 1.0");
    }
}
