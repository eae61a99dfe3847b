package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The status, and the commands that change it. */
class StatusTest extends CommandTest {
    @BeforeEach
    void createRegions() {
        createLog("4");
    }

    private void enqueue(String endpoint, String script) {
        piped(script, "send", "--endpoint", endpoint, "--no-wait").expect(Exit.DONE);
    }

    private String status() {
        return done("status", "--json");
    }

    @Test
    void withNoWorkerItGivesTheBacklogAndWhyItWaits() {
        enqueue("e", append("a") + "\n" + append("b"));

        assertThat(status().replaceAll("\"backlog_bytes\":[1-9]\\d*", "BYTES")
                        .replaceAll("(checkpoint\":3)\\d{6}", "$1"))
                .isEqualTo("""
                {"target":"default","worker":false,"paused":false,"halted":null,"gaps":[],"endpoints":[{"name":"e",\
                "id":1,"enqueued":2,"applied":0,"backlog":2,BYTES,"refused":0,"standing":null,"checkpoint":3,\
                "writer":false,"paused":false,"waiting":"no worker is running","gaps":[]}],"rings":[],"exposed":[]}
                """);
        assertThat(done("status")).containsPattern("e +2 +0 +2 +\\d+ B +0 +3\\d{6} +no +no worker is running");
    }

    @Test
    void aRefusalStandsUntilAFlushHasReportedIt() throws IOException {
        enqueue("e", append("abc") + append("de") + append("fg"));
        startWorker();
        await().until(() -> status().contains("\"applied\":3"));
        stopWorker();

        assertThat(status())
                .contains("\"backlog\":0,\"backlog_bytes\":0,\"refused\":2,\"standing\":{\"count\":2,\"op\":\"append\","
                        + "\"sequence\":2,\"status\":\"REGION_FULL\",\"detail\":\"2 bytes at offset 3");
        assertThat(done("status")).contains("refusals of e: 2 standing, from append 2: REGION_FULL: 2 bytes");

        startWorker();
        assertThat(rdmo("send", "--endpoint", "e").expect(Exit.REFUSED).err())
                .contains("from an earlier writer: append 2 of e refused");
        assertThat(status()).contains("\"refused\":2,\"standing\":null");
    }

    @Test
    void aRefusalInAResultStandsUntilItIsCollected() throws IOException {
        startWorker();
        try (Rdmo rdmo = Rdmo.open(directory());
                Endpoint out = rdmo.target("default").endpoint("e")) {
            var refused = out.compareAndSwap(rdmo.target("default").create("slots", 8), 0, 1, 2);
            await().until(refused::isDone);
            assertThat(done("status")).contains("1 standing, from scatter 1: CONDITION_FAILED: the word at offset 0");
            assertThat(refused.isApplied()).isFalse();
            assertThat(status()).contains("\"refused\":1,\"standing\":null");
        }
    }

    @Test
    void anOpenEndpointHasAWriterAndTakesNoSecond() {
        try (Rdmo rdmo = Rdmo.open(directory())) {
            rdmo.target("default").endpoint("e");

            assertThat(status()).contains("\"checkpoint\":null,\"writer\":true");
            assertThat(rdmo("send", "--endpoint", "e").expect(Exit.UNAVAILABLE).err())
                    .contains("endpoint e", "has a writer");
            rdmo("endpoint", "drop", "e").expect(Exit.UNAVAILABLE);
        }
    }

    @Test
    void aDamagedEndpointHidesNoOtherAndAForcedDropRemovesIt() throws IOException {
        enqueue("a", append("a"));
        enqueue("b", append("b"));
        Files.writeString(directory().resolve("targets/default/endpoints/a/counters"), "rubbish");

        assertThat(status()).contains("{\"name\":\"a\",\"error\":\"", "{\"name\":\"b\",\"id\":2,\"enqueued\":1");
        assertThat(done("status")).contains("endpoint a cannot be read", "\nb  ");
        done("endpoint", "drop", "a", "--force");
        assertThat(status()).doesNotContain("\"a\"");
    }

    @Test
    void aBacklogIsDiscardedOnlyByForce() throws IOException {
        enqueue("e", append("a"));

        rdmo("endpoint", "drop", "e").expect(Exit.BAD_INPUT);
        done("endpoint", "drop", "e", "--force");
        startWorker();
        piped(append("b"), "send", "--endpoint", "e").expect(Exit.DONE);
        assertThat(log()).isEqualTo("b");
    }

    @Test
    void aPausedTargetQueuesUntilItResumes() throws IOException {
        startWorker();
        done("pause");

        Result pending = piped(append("a"), "send", "--endpoint", "e", "--timeout", "50ms");
        assertThat(pending.expect(Exit.UNAVAILABLE).err()).contains("still pending", "the target is paused");
        assertThat(status()).contains("\"worker\":true,\"paused\":true", "\"applied\":0");
        assertThat(log()).isEmpty();

        done("resume");
        await().until(() -> log().equals("a"));
    }

    @Test
    void aPausedEndpointHoldsUpNoOther() throws IOException {
        startWorker();
        done("send", "--endpoint", "slow");
        done("pause", "--endpoint", "slow");
        enqueue("slow", append("s"));

        piped(append("f"), "send").expect(Exit.DONE);
        assertThat(log()).isEqualTo("f");
        assertThat(status()).contains("\"paused\":true,\"waiting\":\"the endpoint is paused\"");

        done("resume", "--endpoint", "slow");
        await().until(() -> log().equals("fs"));
    }

    @Test
    void aMistypedEndpointIsAnsweredWithThoseThatExist() {
        enqueue("sensor", "");

        assertThat(rdmo("pause", "--endpoint", "senor").expect(Exit.BAD_INPUT).err())
                .contains("endpoint senor does not exist", "has sensor");
        rdmo("resume", "--endpoint", "senor").expect(Exit.BAD_INPUT);
        rdmo("endpoint", "drop", "senor").expect(Exit.BAD_INPUT);
        assertThat(status()).doesNotContain("senor");
    }
}
