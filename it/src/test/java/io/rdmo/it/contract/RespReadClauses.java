package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.testing.RespClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The clauses on regions and named readers, for a Redis client. */
abstract class RespReadClauses extends RespClauses {
    private String name;

    RespReadClauses(Deployment deployment) {
        super(deployment);
    }

    @BeforeEach
    void createRing() {
        name = deployment.newName("ring");
        for (long isNew : List.of(1L, 0L)) {
            assertThat(call("RDMO.CREATE ~/" + name + " 512 --ring")).isEqualTo("+OK");
            assertThat(call("RDMO.READER ~/" + name + " r")).isEqualTo(isNew);
        }
    }

    private Object next(String reader, Object after, int count) {
        return call("RDMO.NEXT ~/" + name, reader, after, count, 0);
    }

    private List<Object> record(long position, String payload) {
        return List.of(position, endpoint, payload);
    }

    @Test
    void regionsAreListedWithTheirFiles() {
        Region made = target.region(name);
        assertThat(new ArrayList<Object>((List<?>) call("RDMO.REGIONS ~")))
                .contains(
                        List.of(
                                name,
                                512L,
                                "ring",
                                made.generation(),
                                made.path().orElseThrow().toString()),
                        Arrays.asList(
                                "words",
                                4096L,
                                "plain",
                                words.generation(),
                                words.path().map(Path::toString).orElse(null)));
    }

    @Test
    void aReadCanBeResentAndStartsAnywhereAmongTheUnreleasedRecords() {
        List.of("a", "b", "c").forEach(payload -> write("PUSH", name, payload, "--flush"));
        assertThat(call("RDMO.READER ~/" + name + " late --at-tail")).isEqualTo(1L);
        for (int again = 0; again < 2; again++) {
            assertThat(next("r", "-", 2)).isEqualTo(List.of(record(16, "a"), record(32, "b")));
            client = connect();
            assertThat(next("r", 32, 9)).isEqualTo(List.of(record(48, "c")));
        }
        assertThat(next("r", 48, 9)).isEqualTo(List.of());
        assertThat(next("late", "-", 9)).isEqualTo(List.of());
        for (int wrong : List.of(24, 64)) {
            assertThat(next("r", wrong, 1)).asString().startsWith("-REJECTED INVALID");
            assertThat(call("RDMO.RELEASE ~/" + name + " r", wrong)).asString().startsWith("-REJECTED INVALID");
        }
        for (int position : List.of(32, 32, 16)) {
            assertThat(call("RDMO.RELEASE ~/" + name + " r", position)).isEqualTo("+OK");
        }
        assertThat(next("r", 16, 9)).isEqualTo(next("r", "-", 9)).isEqualTo(List.of(record(48, "c")));

        assertThat(call("RDMO.CLOSE ~/" + name + " r")).isEqualTo("+OK");
        try (RingReader java = target.region(name).reader("r")) {
            assertThat(java.position()).isEqualTo(32);
            assertThat(next("r", "-", 1)).asString().startsWith("-UNAVAILABLE NOT_NOW");
        }
    }

    @Test
    void aBlockedReadLetsAnotherConnectionReleaseAndSeesTheRecordThatThisMakesRoomFor() {
        String large = "x".repeat(120);
        write("PUSH", name, large);
        write("PUSH", name, large, "--flush");
        write("PUSH", name, "stalled");
        assertThat((List<?>) next("r", "-", 9)).hasSize(2);
        RespClient waiting = connect();
        waiting.send(RespClient.command(expand("RDMO.NEXT ~/" + name + " r 256 9 600000")));

        assertThat(call("RDMO.RELEASE ~/" + name + " r 128")).isEqualTo("+OK");
        assertThat(waiting.read()).isEqualTo(List.of(record(272, "stalled")));
    }

    @Test
    void aReaderIsToldThatItsRingWasDropped() {
        assertThat(next("r", "-", 1)).isEqualTo(List.of());
        client.send(RespClient.command(expand("RDMO.NEXT ~/" + name + " r - 1 600000")));
        target.dropRegion(name, PATIENCE);
        assertThat(client.read()).asString().matches("-(REJECTED UNKNOWN_REGION|UNAVAILABLE NOT_NOW) .*");
        assertThat(next("r", "-", 1)).asString().startsWith("-REJECTED UNKNOWN_REGION");
    }
}
