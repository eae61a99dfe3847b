package io.rdmo.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Adds a RESP connection and an endpoint of its own. In a command, {@code ~} is the target and {@code @} the endpoint. */
abstract class RespClauses extends Clauses {
    RespClient client;
    String endpoint;

    private final List<RespClient> clients = new CopyOnWriteArrayList<>();

    RespClauses(Deployment deployment) {
        super(deployment);
    }

    @BeforeEach
    void connectFirst() {
        client = connect();
        endpoint = deployment.newName("resp");
    }

    @AfterEach
    void disconnect() throws IOException {
        for (RespClient each : clients) {
            each.close();
        }
    }

    RespClient connect() {
        RespClient opened = new RespClient(deployment.respAddress());
        clients.add(opened);
        return opened;
    }

    String expand(String line) {
        return line.replace("@", "~/" + endpoint).replace("~", Deployment.TARGET);
    }

    Object call(String line, Object... more) {
        return client.call(expand(line), more);
    }

    String command(String line, Object... more) {
        return RespClient.command(expand(line), more);
    }

    /** Sends a command on a connection of its own, from which its answer can be read later. */
    RespClient begin(String line, Object... more) {
        RespClient own = connect();
        own.send(command(line, more));
        return own;
    }

    /** Sends the commands as one transaction, and returns its answers. */
    List<?> transact(Stream<String> commands) {
        List<String> all = commands.toList();
        client.send(command("MULTI") + String.join("", all) + command("EXEC"));
        return (List<?>) client.read(all.size() + 2).getLast();
    }

    /** Enqueues a write under the next number, which it returns. */
    long write(String op, String operands, Object... more) {
        Object answer = call("RDMO." + op + " @ * " + operands, more);
        assertThat(answer).isInstanceOf(Long.class);
        return (Long) answer;
    }

    void flush() {
        assertThat(call("RDMO.FLUSH @")).isEqualTo("+OK");
    }

    void assertFlushRefuses(long number, Status status, long count) {
        assertThat(call("RDMO.FLUSH @"))
                .asString()
                .startsWith("-REFUSED " + status + " number=" + number + " count=" + count + " ");
    }

    void assertRejects(Status status, String line, Object... more) {
        assertThat(call(line, more)).asString().startsWith("-REJECTED " + status + " ");
    }

    /** Reads a row while it is rewritten. The row takes more than one message of a link, so it is written in steps. */
    void assertRowIsNeverTorn(String guards, String table) throws Exception {
        int length = 70_000;
        int versions = 20;
        RespClient writer = connect();
        Future<?> writing = meanwhile(() -> {
            for (int version = 1; version <= versions; version++) {
                String row = Character.toString(version).repeat(length);
                assertThat(writer.call(expand("RDMO.SCATTER @ *"), table, 16, row, "--guard", guards, 8, "--flush"))
                        .isInstanceOf(Long.class);
            }
            return null;
        });
        long version = 0;
        for (boolean isLast = false; !isLast; ) {
            isLast = writing.isDone();
            List<?> row = (List<?>) call("RDMO.ROW ~/" + guards, 8, table, 16, length);
            version = (Long) row.getFirst();
            assertSameBytes(
                    MemorySegment.ofArray(bytes((String) row.getLast())),
                    bytes(Character.toString((int) version / 2).repeat(length)));
        }
        resultOf(writing);
        assertThat(version).isEqualTo(2L * versions);
    }
}
