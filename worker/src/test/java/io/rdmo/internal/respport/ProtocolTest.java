package io.rdmo.internal.respport;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.commands.ProtocolCommand;

class ProtocolTest extends RespFixture {
    private static final String WRITE = RespClient.command("RDMO.ADD t/e * words 0 1");

    private static ProtocolCommand named(String name) {
        return () -> name.getBytes(US_ASCII);
    }

    @ParameterizedTest
    @EnumSource(RedisProtocol.class)
    void jedisConnectsPipelinesAndRunsATransaction(RedisProtocol protocol) throws IOException {
        address = "127.0.0.1:0";
        serve();
        DefaultJedisClientConfig config = DefaultJedisClientConfig.builder()
                .protocol(protocol)
                .clientName("till")
                .timeoutMillis((int) PATIENCE.toMillis())
                .build();
        try (Jedis jedis = new Jedis(HostAndPort.from(address), config)) {
            assertThat(jedis.ping()).isEqualTo("PONG");
            assertThat(jedis.clientGetname()).isEqualTo("till");
            Pipeline pipeline = jedis.pipelined();
            for (int number = 1; number <= 3; number++) {
                pipeline.sendCommand(named("RDMO.ADD"), "t/e", Integer.toString(number), "words", "0", "2");
            }
            assertThat(pipeline.syncAndReturnAll()).containsExactly(1L, 2L, 3L);
            Transaction transaction = jedis.multi();
            transaction.sendCommand(named("RDMO.ADD"), "t/e", "4", "words", "0", "2");
            transaction.sendCommand(named("RDMO.ADD"), "t/e", "5", "words", "0", "2", "--flush");
            assertThat(transaction.exec()).containsExactly(4L, 5L);
            assertThat(jedis.sendCommand(named("RDMO.COUNTER"), "t/words", "0")).isEqualTo(10L);
            assertThatThrownBy(() -> jedis.get("key")).hasMessageContainingAll("ERR unknown command", "RDMO.HELP");
        }
    }

    @Test
    void whatStockClientsSendAsTheyConnectIsAnswered() throws IOException {
        RespClient client = start();
        assertAnswers(
                client.pipeline(
                        "HELLO",
                        "HELLO 4",
                        "CLIENT SETINFO LIB-NAME redis-py",
                        "client maint_notifications on",
                        "CLIENT GETNAME",
                        "CLIENT ID",
                        "SELECT 0",
                        "SELECT 1",
                        "COMMAND",
                        "COMMAND DOCS",
                        "CONFIG GET save",
                        "CONFIG GET maxmemory",
                        "CONFIG SET a b",
                        "PING redis-py-health-check",
                        "ECHO x",
                        "UNWATCH",
                        "HELLO 3 SETNAME lettuce",
                        "CLIENT GETNAME"),
                "[server, rdmo, version, 7.0.0, proto, 2,",
                "-NOPROTO",
                "+OK",
                "-ERR unknown subcommand",
                "null",
                1,
                "+OK",
                "-ERR DB index",
                "[]",
                "[]",
                "[save, ]",
                "[]",
                "-ERR unknown subcommand",
                "redis-py-health-check",
                "x",
                "+OK",
                "[server, rdmo, version, 7.0.0, proto, 3,",
                "lettuce");
        assertThat(client.text("INFO")).contains("\r\nloading:0\r\n", "\r\nrole:master\r\n");
        client.send(RespClient.command("CONFIG GET appendonly") + "\r\nPING\r\nquit\nPING\r\n");
        assertThat(client.readToEnd()).isEqualTo("%1\r\n$10\r\nappendonly\r\n$2\r\nno\r\n+PONG\r\n+OK\r\n");
    }

    @Test
    void theHelpAndTheManualNameTheSameCommands() throws IOException {
        Pattern command = Pattern.compile("RDMO\\.[A-Z]+");
        Function<String, Set<String>> named =
                text -> command.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
        assertThat(named.apply(start().text("RDMO.HELP")))
                .hasSize(16)
                .isEqualTo(named.apply(Files.readString(Path.of(System.getProperty("rdmo.checkout"), "docs/resp.md"))));
    }

    @Test
    void anHttpRequestOfAnyMethodExecutesNothing() throws IOException {
        address = "127.0.0.1:0";
        RespClient client = start();
        for (String method : List.of("POST", "GET", "PING", "*6", "*0", "$1", "+OK", "HELP")) {
            RespClient browser = connect();
            browser.send(method + " / HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n\r\n" + WRITE);
            assertThat(browser.readToEnd())
                    .as(method)
                    .startsWith("-ERR Protocol error")
                    .hasLineCount(1);
        }
        assertThat(client.call("RDMO.LAST t/e")).isEqualTo(0L);
    }

    @Test
    void bytesThatAreNotRespEndTheConnectionAfterTheAnswersBeforeThem() throws IOException {
        serve();
        int number = 0;
        for (String bad : List.of(
                "*1\r\n:1\r\n",
                "*1\r\n$-1\r\n",
                "*1\r\n$1\r\nab\r\n",
                "*1\n",
                "*99999999999999999999\r\n",
                "*" + "1".repeat(2000),
                "RDMO.ADD t/e * words 0 1\r\n")) {
            RespClient client = connect();
            client.send(WRITE + bad + (bad.endsWith("\n") ? WRITE : ""));
            assertThat(client.readToEnd())
                    .startsWith(":" + ++number + "\r\n-ERR Protocol error")
                    .hasLineCount(2);
        }
    }

    @Test
    void aWrongCommandIsAnsweredInItsPlaceAndItsNeighboursRun() throws IOException {
        RespClient client = start();
        List<String> wrong = List.of(
                "RDMO.ADD t/e * words 0",
                "RDMO.ADD e * words 0 1",
                "RDMO.ADD t/../e * words 0 1",
                "RDMO.ADD ../t/e * words 0 1",
                "RDMO.ADD t/e 1x words 0 1",
                "RDMO.ADD t/e * words 0 9223372036854775808",
                "RDMO.ADD t/e * words 0 1.5",
                "RDMO.ADD t/e * words -8 1",
                "RDMO.ADD t/e * words 0 1 --slice 0 1",
                "RDMO.ADD t/e * words 0 1 --if words 0",
                "RDMO.ADD t/e * words 0 1 --if words 0 0 --if words 0 0",
                "RDMO.SCATTER t/e * words 0",
                "RDMO.FLUSH t/e 1",
                "RDMO.READ t/words 4090 7",
                "RDMO.READ t/words 0 -1",
                "RDMO.CREATE t/words 8",
                "RDMO.CREATE t/new 8 --rung",
                "RDMO.NEXT t/ring nobody - 1 0",
                "RDMO.NEXT t/ring r - 65537 0",
                "RDMO.NEXT t/ring r - 1 600001");
        long number = 0;
        for (String command : wrong) {
            assertAnswers(
                    client.pipeline("RDMO.ADD t/e * words 0 1", command, "RDMO.ADD t/e * words 0 1"),
                    number + 1,
                    "-REJECTED ",
                    number + 2);
            number += 2;
        }
        assertAnswers(client.pipeline("RDMO.FLUSH t/e", "RDMO.COUNTER t/words 0"), "+OK", 2 * wrong.size());
    }

    @Test
    void aClientsBytesStayTextInAnError() throws IOException {
        RespClient client = start();
        assertThat(client.text("x\r\n+OK\u001b[2J\u00ff")).contains("'x??+OK?[2J?'");
        assertThat(client.text("RDMO.COUNTER", "t/" + "x".repeat(100_000), 0))
                .startsWith("-REJECTED")
                .hasSizeLessThan(500);
        assertThat(client.text("PING")).isEqualTo("+PONG");
    }

    @Test
    void aTcpClientThatEndsItsInputStillGetsEveryAnswer() throws IOException {
        address = "127.0.0.1:0";
        RespClient client = start();
        client.send(WRITE + RespClient.command("RDMO.FLUSH t/e") + WRITE + "*2\r\n$4\r\nEC");
        client.endInput();
        assertThat(client.readToEnd()).isEqualTo(":1\r\n+OK\r\n:2\r\n");
    }
}
