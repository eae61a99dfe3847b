package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.cli.Main;
import io.rdmo.testing.ClientSandbox;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.RespClient;
import io.rdmo.testing.Seeds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The command {@code worker --resp}, in a process of its own. */
@Tag("slow")
class RespProcessTest {
    private static final int KILLS = Integer.getInteger("rdmo.kills", 3);
    private static final int PIPELINE = 50;

    @RegisterExtension
    final ClientSandbox sandbox = new ClientSandbox();

    private List<String> worker(List<String> flags, String... options) throws IOException {
        List<String> all = new ArrayList<>(Jvm.quickFlags());
        all.addAll(flags);
        List<String> command = Jvm.command(
                all,
                Jvm.CLASS_PATH,
                Main.class,
                "worker",
                "--dir",
                sandbox.directory().toString());
        command.addAll(List.of(options));
        return command;
    }

    private Jvm start(List<String> command) throws IOException {
        Jvm worker = Jvm.run(sandbox, command);
        eventually().until(() -> !worker.isAlive() || worker.errors().contains("ready"));
        assertThat(worker.errors()).contains("ready");
        return worker;
    }

    /** Odd numbers take a ticket, and even numbers append themselves. */
    private static String pipeline(long first) {
        return LongStream.range(first, first + PIPELINE)
                .mapToObj(number -> number % 2 == 1
                        ? RespClient.command("RDMO.ADD default/till-7 " + number + " words 8 1 --result")
                        : RespClient.command(
                                "RDMO.APPEND default/till-7 " + number + " words 0 log", "%08d".formatted(number)))
                .collect(Collectors.joining());
    }

    private static void exchange(RespClient client, long first) {
        client.send(pipeline(first));
        assertThat(client.read(PIPELINE))
                .isEqualTo(LongStream.range(first, first + PIPELINE)
                        .mapToObj(number -> number % 2 == 1 ? List.of(number, "OK", number / 2) : (Object) number)
                        .toList());
    }

    @Test
    void aResendAfterAKillGetsItsFirstAnswerAndBlameNamesTheProducer() throws Exception {
        Random random = new Random(Seeds.next("RespProcessTest"));
        Target target = sandbox.open().target("default");
        Region words = target.create("words", 64);
        Region log = target.create("log", 256 << 20);
        String address = "unix:" + sandbox.file("resp.sock");
        AtomicLong next = new AtomicLong(1);
        for (int kill = 0; kill < KILLS; kill++) {
            Jvm worker = start(worker(List.of(), "--resp", address));
            try (RespClient client = new RespClient(address);
                    ExecutorService producer = Executors.newSingleThreadExecutor()) {
                long goal = next.get() + PIPELINE * random.nextLong(2, 200);
                Future<?> sent = producer.submit(() -> {
                    // The last pipeline that was answered comes again too.
                    exchange(client, Math.max(1, next.get() - PIPELINE));
                    while (true) {
                        exchange(client, next.get());
                        next.addAndGet(PIPELINE);
                    }
                });
                eventually().until(() -> next.get() >= goal || sent.isDone());
                worker.kill();
                assertThatThrownBy(sent::get).hasCauseInstanceOf(UncheckedIOException.class);
            }
        }
        Jvm worker = start(worker(List.of(), "--resp", address));
        try (RespClient client = new RespClient(address)) {
            exchange(client, next.getAndAdd(PIPELINE));
            assertThat(client.call("RDMO.FLUSH default/till-7")).isEqualTo("+OK");
        }

        long each = next.get() / 2;
        assertThat(words.counter(8)).isEqualTo(each);
        assertThat(new String(words.pointer(0, log).bytes().toArray(ValueLayout.JAVA_BYTE), US_ASCII))
                .isEqualTo(LongStream.rangeClosed(1, each)
                        .mapToObj(half -> "%08d".formatted(2 * half))
                        .collect(Collectors.joining()));
        assertThat(Commands.run(sandbox.directory(), "blame", "log", "--offset", "8")
                        .out())
                .contains("till-7");
        worker.kill();
    }

    @Test
    void aWorkerWithoutRespLoadsNoNetty() throws IOException {
        Path loaded = sandbox.file("classes");
        start(worker(List.of("-Xlog:class+load:file=" + loaded))).kill();
        assertThat(Files.readString(loaded)).contains("Supervisor").doesNotContain("io.netty");
    }

    /** The address is on the loopback device of a network namespace, which nothing else can reach. */
    @Test
    void offLoopbackAClientNeedsTlsAndATokenAndUnderACaACertificateToo() throws Exception {
        List<String> namespace = List.of("unshare", "--net", "--pid", "--fork", "--kill-child");
        Needs.requireWrapper(namespace, "network namespaces");
        Needs.require(Files.isExecutable(Path.of("/usr/bin/redis-cli")), "redis-cli");
        Files.writeString(sandbox.file("token"), "the-token-of-the-worker\n");
        String script = """
                ip link set lo up && ip address add 192.0.2.1/32 dev lo || exit
                openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=client \\
                    -keyout client.key -out client.pem 2>/dev/null || exit
                ask() { echo "$1: $(shift; redis-cli -h 192.0.2.1 -p 6380 "$@" PING 2>&1 | xargs)"; }
                tls='--tls --cacert rdmo/tls-cert.pem'
                for ca in '' --tls-ca=client.pem; do
                    rm -f log
                    "$@" $ca 2>log &
                    until grep -qs ready log; do kill -0 $! || { cat log >&2; exit 1; }; sleep 0.05; done
                    export REDISCLI_AUTH=the-token-of-the-worker
                    ask "clear$ca"
                    ask "token$ca" $tls
                    ask "certificate$ca" $tls --cert client.pem --key client.key
                    unset REDISCLI_AUTH
                    ask "nothing$ca" $tls --cert client.pem --key client.key
                    kill $! && wait
                done
                """;
        List<String> command = new ArrayList<>(namespace);
        command.addAll(List.of("sh", "-c", script, "sh"));
        command.addAll(worker(List.of(), "--resp", "192.0.2.1:6380", "--token-file", "token"));
        Jvm run = Jvm.run(sandbox, command);
        run.finish(0);

        assertThat(run.await("clear: ")).contains("REJECTED TLS_NEEDED");
        assertThat(run.await("token: ")).isEqualTo("PONG");
        assertThat(run.await("nothing: ")).startsWith("NOAUTH");
        assertThat(run.await("token--tls-ca=client.pem: ")).doesNotContain("PONG");
        assertThat(run.await("certificate--tls-ca=client.pem: ")).isEqualTo("PONG");
        assertThat(run.await("nothing--tls-ca=client.pem: ")).startsWith("NOAUTH");
    }
}
