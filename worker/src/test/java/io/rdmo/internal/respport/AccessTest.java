package io.rdmo.internal.respport;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.resp.Limits;
import io.rdmo.testing.Needs;
import io.rdmo.testing.RespClient;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.commands.ProtocolCommand;

@Tag("slow")
class AccessTest extends RespFixture {
    private static final String TOKEN = "the-token-of-the-worker";
    private static final int NOBODY = 65_533;

    private Path tokenFile(String name, String token) throws IOException {
        return Files.writeString(sandbox.file(name), token + "\n");
    }

    private void useTokens() throws IOException {
        address = "127.0.0.1:0";
        credentials = Credentials.read(tokenFile("token", TOKEN));
        tokenFile("reader.token", "the-token-of-a-reader");
        tokenFile("writer.token", "the-token-of-a-writer");
        grants = Files.writeString(sandbox.file("grants"), "reader read t reader.token\nwriter write t writer.token\n");
    }

    private RespClient as(String who) {
        RespClient client = connect();
        assertThat(client.text("AUTH anyone the-token-of-a-" + who)).isEqualTo("+OK");
        return client;
    }

    /** Has another user, whose only group is the given one, send a PING. */
    private static String pingAsStranger(int group, String... where) throws Exception {
        return pingAs(NOBODY, group, where);
    }

    private static String pingAs(int user, int group, String... where) throws Exception {
        List<String> command =
                new ArrayList<>(List.of("setpriv", "--reuid=" + user, "--regid=" + group, "--clear-groups"));
        Needs.requireWrapper(command, "the right to act as another user");
        Needs.require(Files.isExecutable(Path.of("/usr/bin/redis-cli")), "redis-cli");
        command.add("/usr/bin/redis-cli");
        command.addAll(List.of(where));
        command.add("PING");
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        process.waitFor();
        return output;
    }

    @Test
    void aUnixSocketIsPrivateUnlessTheDirectoryIsShared() throws Exception {
        Path socket = sandbox.file("resp.sock");
        Files.setAttribute(sandbox.file(""), "unix:mode", 0755);
        assertThat(start().text("PING")).isEqualTo("+PONG");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
                .isEqualTo("rw-------");
        assertThat(pingAsStranger(4242, "-s", socket.toString())).contains("Permission denied");

        stop();
        assertThat(socket).doesNotExist();
        for (Path folder : List.of(sandbox.directory(), sandbox.directory().resolve("targets"))) {
            Files.setAttribute(folder, "unix:gid", 4242);
            Files.setAttribute(folder, "unix:mode", 02770);
        }
        serve();
        assertThat(pingAsStranger(4242, "-s", socket.toString())).isEqualTo("PONG\n");
        assertThat(pingAsStranger(4243, "-s", socket.toString())).contains("Permission denied");
    }

    @Test
    void onlyAnAbandonedSocketIsReplaced() throws IOException {
        Path socket = sandbox.file("resp.sock");
        Files.writeString(socket, "mine");
        assertThatThrownBy(this::serve).hasMessageContaining("not a socket");
        assertThat(socket).hasContent("mine");
        Files.delete(socket);
        try (ServerSocketChannel other = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            other.bind(UnixDomainSocketAddress.of(socket));
            assertThatThrownBy(this::serve).hasMessageContaining("another process listens there");
        }
        assertThat(start().text("PING")).isEqualTo("+PONG");
    }

    @Test
    void aWrongAddressIsRefusedWithTheWayOut() {
        Map.of(
                        "6380",
                        "HOST:PORT or unix:PATH",
                        "unix:",
                        "HOST:PORT or unix:PATH",
                        "unix:" + sandbox.file("x".repeat(100)),
                        "is too long",
                        "unix:" + sandbox.file("missing/s"),
                        "its folder does not exist",
                        "0.0.0.0:0",
                        "needs a token file")
                .forEach((wrong, why) -> assertThatThrownBy(
                                () -> Worker.builder().resp(wrong).start(sandbox.directory()))
                        .hasMessageContaining(why));
    }

    @Test
    void aPortThatIsTakenLeavesTheOtherPortsAndTheDirectoryFree() throws IOException {
        try (ServerSocketChannel taken = ServerSocketChannel.open()) {
            taken.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            Worker.Builder settings = Worker.builder()
                    .listen("127.0.0.1:0", FabricOptions.defaults())
                    .http("127.0.0.1:0");
            assertThatThrownBy(() -> settings.resp("127.0.0.1:" + taken.socket().getLocalPort())
                            .start(sandbox.directory()))
                    .hasMessageContaining("cannot listen on");
        }
        assertThat(sandbox.own(Worker.start(sandbox.directory())).respAddress()).isEmpty();
    }

    @Test
    void onLoopbackWithNoTokenOnlyThoseWhoCouldWriteTheDirectoryAreAdmitted() throws Exception {
        address = "127.0.0.1:0";
        assertThat(start().text("PING")).isEqualTo("+PONG");
        assertThat(connect().text("AUTH none")).startsWith("-WRONGPASS this worker has no token");
        String port = address.substring(address.indexOf(':') + 1);
        assertThat(pingAsStranger(NOBODY, "-p", port)).startsWith("NOAUTH your user could not write");

        // The account `daemon` has the user and the group 1.
        Path targets = sandbox.directory().resolve("targets");
        Files.setAttribute(targets, "unix:gid", 1);
        assertThat(pingAs(1, 1, "-h", "127.0.0.1", "-p", port)).startsWith("NOAUTH");
        Files.setAttribute(targets, "unix:mode", 02770);
        assertThat(pingAs(1, 1, "-h", "127.0.0.1", "-p", port)).isEqualTo("PONG\n");
        assertThat(pingAs(2, 2, "-h", "127.0.0.1", "-p", port)).startsWith("NOAUTH");

        Files.setAttribute(sandbox.directory(), "unix:uid", NOBODY);
        assertThat(pingAsStranger(NOBODY, "-p", port)).isEqualTo("PONG\n");
    }

    @Test
    void withATokenNothingRunsBeforeAuthAndAConnectionHasOneGuess() throws IOException {
        useTokens();
        RespClient client = start();
        assertAnswers(
                client.pipeline("PING", "HELLO 3", "RDMO.ADD t/e 1 words 0 1", "RDMO.REGIONS t", "MULTI", "GET x"),
                "-NOAUTH",
                "-NOAUTH",
                "-NOAUTH",
                "-NOAUTH",
                "-NOAUTH",
                "-NOAUTH");
        assertThat(client.text("AUTH", "x".repeat(20_000))).startsWith("-NOAUTH a command this large");
        client.send(RespClient.command("AUTH " + TOKEN + "x") + RespClient.command("AUTH " + TOKEN));
        assertThat(client.readToEnd()).startsWith("-WRONGPASS").hasLineCount(1);

        RespClient admitted = connect();
        admitted.send(RespClient.command("HELLO 3 AUTH default", TOKEN + "\r\n")
                + RespClient.command("RDMO.APPEND t/e 1 words 0 data", new byte[12_000]));
        assertAnswers(admitted.read(2), "[server, rdmo", 1);
    }

    @Test
    void theBuilderSharesTheTokenOfListen() throws IOException {
        FabricOptions options = FabricOptions.defaults().withTokenFile(tokenFile("token", TOKEN));
        for (Worker.Builder settings : List.of(
                Worker.builder().resp("127.0.0.1:0").listen("127.0.0.1:0", options),
                Worker.builder().resp("127.0.0.1:0", options))) {
            try (Worker worker = settings.start(sandbox.directory())) {
                address = worker.respAddress().orElseThrow();
                assertAnswers(connect().pipeline("PING", "AUTH " + TOKEN, "PING"), "-NOAUTH", "+OK", "+PONG");
            }
        }
    }

    @Test
    void strangersCannotStayOrCrowdOutAdmittedClients() throws IOException {
        useTokens();
        limits = new Limits(1, PATIENCE, PATIENCE, PATIENCE);
        RespClient oldest = start();
        assertThat(Stream.generate(this::connect).limit(256).toList().getLast().text("PING"))
                .startsWith("-NOAUTH");
        assertThat(oldest.readToEnd()).isEmpty();
        assertThat(as("writer").text("PING")).isEqualTo("+PONG");
        assertThat(connect().text("AUTH " + TOKEN)).startsWith("-UNAVAILABLE TOO_MANY_CONNECTIONS");

        limits = new Limits(1, SHORT, PATIENCE, PATIENCE);
        assertThat(restart().readToEnd()).startsWith("-NOAUTH");
    }

    @Test
    void eachCommandNeedsItsRightInItsTarget() throws IOException {
        useTokens();
        serve();
        RespClient reader = as("reader");
        RespClient writer = as("writer");
        List<String> writes = List.of(
                "RDMO.READER ?/ring r",
                "RDMO.CREATE ?/new 8",
                "RDMO.PUSH ?/e * ring x",
                "RDMO.ADD ?/e * words 0 2",
                "RDMO.APPEND ?/e * words 8 data x",
                "RDMO.SCATTER ?/e * data 0 x",
                "RDMO.FLUSH ?/e",
                "RDMO.LAST ?/e",
                "RDMO.CLOSE ?/e");
        List<String> reads = List.of(
                "RDMO.READ ?/data 0 1",
                "RDMO.COUNTER ?/words 0",
                "RDMO.ROW ?/words 0 data 0 1",
                "RDMO.REGIONS ?",
                "RDMO.NEXT ?/ring r - 1 0",
                "RDMO.RELEASE ?/ring r 16",
                "RDMO.CLOSE ?/ring r");
        for (String command : Stream.concat(writes.stream(), reads.stream()).toList()) {
            assertThat(writer.text(command.replace('?', 'u'))).startsWith("-REJECTED DENIED the grant writer");
            assertThat(reader.text(command.replace('?', 't')).startsWith("-REJECTED DENIED the grant reader"))
                    .as(command)
                    .isEqualTo(writes.contains(command));
            assertThat(writer.text(command.replace('?', 't'))).doesNotStartWith("-");
        }
        assertAnswers(
                reader.pipeline("MULTI", "RDMO.ADD t/e * words 0 1", "EXEC"), "+OK", "-REJECTED DENIED", "-EXECABORT");
        assertAnswers(writer.pipeline("RDMO.ADD t/e * words 0 1", "RDMO.ADD u/e * words 0 1"), 5, "-REJECTED DENIED");
        assertThat(rdmo.targets()).containsExactly("t");
    }

    @Test
    void aRemovedTokenEndsItsConnectionsAndANarrowedGrantStopsAnOpenTransaction() throws IOException {
        useTokens();
        ring.createReader("r");
        serve();
        RespClient idle = as("reader");
        RespClient waiting = as("reader");
        RespClient writer = as("writer");
        waiting.send(RespClient.command("RDMO.NEXT t/ring r - 1 600000"));
        assertAnswers(writer.pipeline("MULTI", "RDMO.ADD t/e 1 words 0 1"), "+OK", "+QUEUED");

        Files.move(
                Files.writeString(sandbox.file("draft"), "writer read t writer.token\n"),
                grants,
                StandardCopyOption.ATOMIC_MOVE);

        assertThat(idle.readToEnd()).startsWith("-NOAUTH the token of this connection has been removed");
        assertThat(waiting.readToEnd()).doesNotContain("*");
        assertAnswers(writer.pipeline("EXEC", "RDMO.COUNTER t/words 0"), "-REJECTED DENIED", 0);
        assertThat(connect().text("AUTH the-token-of-a-reader")).startsWith("-WRONGPASS");
    }

    @Test
    void aStockClientChecksTheWorkersOwnCertificateAndWritesOverTls() throws Exception {
        useTokens();
        serve();
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        try (InputStream pem = Files.newInputStream(sandbox.directory().resolve("tls-cert.pem"))) {
            trusted.setCertificateEntry(
                    "worker", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        Path trustFile = sandbox.file("trusted.p12");
        try (OutputStream out = Files.newOutputStream(trustFile)) {
            trusted.store(out, TOKEN.toCharArray());
        }
        DefaultJedisClientConfig config = DefaultJedisClientConfig.builder()
                .sslOptions(SslOptions.builder()
                        .truststore(trustFile.toFile(), TOKEN.toCharArray())
                        .build())
                .password(TOKEN)
                .protocol(RedisProtocol.RESP3)
                .timeoutMillis((int) PATIENCE.toMillis())
                .build();
        try (Jedis jedis = new Jedis(HostAndPort.from(address), config)) {
            String payload = "x".repeat(300_000);
            ProtocolCommand append = () -> "RDMO.APPEND".getBytes(US_ASCII);
            ProtocolCommand read = () -> "RDMO.READ".getBytes(US_ASCII);
            assertThat(jedis.sendCommand(append, "t/e", "1", "words", "0", "data", payload, "--flush"))
                    .isEqualTo(1L);
            assertThat(jedis.sendCommand(read, "t/data", "0", "300000")).isEqualTo(payload.getBytes(US_ASCII));
        }
    }
}
