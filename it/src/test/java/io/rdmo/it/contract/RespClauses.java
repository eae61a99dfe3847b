package io.rdmo.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Adds a RESP connection and an endpoint of its own. In a command, {@code ~} is the target and {@code @} the endpoint. */
abstract class RespClauses extends Clauses {
    RespClient client;
    String endpoint;

    private final List<RespClient> clients = new ArrayList<>();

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
        clients.add(new RespClient(deployment.respAddress()));
        return clients.getLast();
    }

    String expand(String line) {
        return line.replace("@", "~/" + endpoint).replace("~", Deployment.TARGET);
    }

    Object call(String line, Object... more) {
        return client.call(expand(line), more);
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
}
