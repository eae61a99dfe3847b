package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ReaderCommandTest extends RingCommandTest {
    private String refusal(int status, String... arguments) {
        return rdmo(arguments).expect(status).err();
    }

    @Test
    void eachReaderGetsEveryRecordAndTheStatusNamesTheOneThatAFullRingWaitsFor() throws IOException {
        createRing("512");
        assertThat(done("reader", "create", "events", "fast")).contains("created reader fast");
        done("reader", "create", "events", "down");
        startWorker();
        piped(numbers(0, 17), "push", "events", "--endpoint", "e", "--no-wait").expect(Exit.DONE);

        assertThat(done("tail", "events", "--consume", "--reader", "fast", "--count", "16"))
                .isEqualTo(numbers(0, 16));

        String down = "{\"name\":\"down\",\"position\":0,\"lag_bytes\":256,\"attached\":false}";
        await().untilAsserted(() -> assertThat(done("status", "--json"))
                .contains(
                        "\"waiting\":\"ring events is full, and waits for reader down (not attached)\"",
                        "\"readers\":[" + down + ",{\"name\":\"fast\",\"position\":256,\"lag_bytes\":0,",
                        "\"waits_for\":[\"down\"]"));
        assertThat(done("status"))
                .contains("down    events  0         256 B  no", "\nring events is full, and waits for reader down\n");
        assertThat(done("reader", "list", "events", "down", "--json")).isEqualTo(down + "\n");
        assertThat(done("reader", "list", "events")).contains("fast  256       0 B");
        assertThat(done("reader", "create", "events", "down", "--at-tail")).contains("keeps its position");

        assertThat(done("tail", "events", "--consume", "--reader", "down", "--count", "17"))
                .isEqualTo(numbers(0, 17));
        done("reader", "create", "events", "late", "--at-tail");
        assertThat(done("tail", "events", "--consume", "--reader", "late")).isEmpty();
        assertThat(done("tail", "events")).isEqualTo("16\n");
        await().untilAsserted(() -> assertThat(done("status", "--json")).contains("\"waits_for\":[]"));
    }

    @Test
    void eachMistakeIsNamedWithTheWayOut() {
        createRing("512");
        done("region", "create", "table", "--size", "512");
        done("reader", "create", "events", "a");

        assertThat(refusal(Exit.BAD_INPUT, "reader", "create", "table", "a")).contains("is not a ring");
        assertThat(refusal(Exit.BAD_INPUT, "reader", "create", "events", "a/b")).contains("not a valid reader name");
        assertThat(refusal(Exit.BAD_INPUT, "reader", "drop", "events", "b")).contains("ring events has a");
        assertThat(refusal(Exit.BAD_INPUT, "reader", "list", "events", "b")).contains("reader b does not exist");
        assertThat(refusal(Exit.BAD_INPUT, "tail", "events", "--reader", "a")).contains("without --consume");
        assertThat(refusal(Exit.BAD_INPUT, "tail", "events", "--consume")).contains("has named readers (a)");
        assertThat(refusal(Exit.BAD_INPUT, "tail", "events", "--consume", "--reader", "b"))
                .contains("rdmo reader create");
        try (Rdmo rdmo = Rdmo.open(directory())) {
            rdmo.target("default").region("events").reader("a");
            assertThat(refusal(Exit.UNAVAILABLE, "reader", "drop", "events", "a"))
                    .contains("is in use");
            assertThat(refusal(Exit.UNAVAILABLE, "tail", "events", "--consume", "--reader", "a"))
                    .contains("is in use");
        }
        assertThat(done("reader", "drop", "events", "a")).contains("dropped reader a");
        assertThat(done("reader", "list", "events")).isEmpty();
    }
}
