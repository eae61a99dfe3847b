package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.junit.jupiter.api.Test;

/** What the commands that are not a ring's own say of one. */
class RingStatusTest extends RingCommandTest {
    @Test
    void aRingIsListedAsOneAndIsNotThePlainRegionOfItsSize() {
        createRing("4k");
        createRing("4k");

        rdmo("region", "create", "events", "--size", "4k").expect(Exit.BAD_INPUT);
        assertThat(done("region", "list", "--json")).endsWith("\"generation\":1,\"kind\":\"ring\"}\n");
        assertThat(done("region", "list")).contains("events  ring  4 KiB");
    }

    @Test
    void aBadSizeGivesTheLimits() {
        assertThat(rdmo("region", "create", "events", "--ring", "--size", "511")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("a ring has 512 B to 8 TiB");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void aReadGivesARingsFileAndPointsToTail() {
        createRing("512");

        Result result = rdmo("read", "events", "--length", "8").expect(Exit.DONE);

        assertThat(result.out()).isEqualTo("RDMORING");
        assertThat(result.err()).contains("rdmo tail events");
    }

    @Test
    void theStatusGivesEachRingsFillAndWhoWaitsForIt() throws IOException {
        createRing("512");
        startWorker();
        piped(numbers(0, 17), "push", "events", "--endpoint", "e", "--no-wait").expect(Exit.DONE);

        await().untilAsserted(() -> assertThat(done("status", "--json"))
                .contains(
                        "\"waiting\":\"ring events is full, and has no reader\"",
                        "\"rings\":[{\"name\":\"events\",\"held_bytes\":256,\"capacity\":256,\"reader\":false}]"));
        try (Rdmo rdmo = Rdmo.open(directory())) {
            rdmo.target("default").region("events").reader();
            assertThat(done("status"))
                    .contains("ring events is full, and waits for its reader", "events  256 B  256 B     yes");
        }
        done("tail", "events", "--consume", "--count", "16");
        await().untilAsserted(
                        () -> assertThat(done("status", "--json")).contains("\"waiting\":null", "\"held_bytes\":16,"));
    }

    @Test
    void aDamagedRingHidesNoOther() throws IOException {
        createRing("512");
        String file = scratch.resolve("bad").toString();
        done("region", "create", "bad", "--ring", "--size", "512", "--file", file);
        try (RandomAccessFile bytes = new RandomAccessFile(file, "rw")) {
            bytes.seek(RingLayout.HEAD);
            bytes.write(8);
        }

        assertThat(done("status", "--json"))
                .contains("{\"name\":\"bad\",\"error\":\"ring bad is damaged", "{\"name\":\"events\",\"held_bytes\":0");
        assertThat(done("status")).contains("ring bad cannot be read", "\nevents  0 B");
        assertThat(rdmo("tail", "bad").expect(Exit.UNAVAILABLE).err()).contains("its head is 8 and its tail 0");
    }
}
