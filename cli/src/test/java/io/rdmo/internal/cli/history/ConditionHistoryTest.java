package io.rdmo.internal.cli.history;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Result;
import io.rdmo.Scatter;
import io.rdmo.internal.cli.Commands;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ConditionHistoryTest extends HistoryFixture {
    /** One group, in which the word of the conditions changes. */
    private void recordConditions() {
        try (Endpoint out = target.endpoint("a")) {
            List<Result> results;
            try (Batch batch = out.batch()) {
                results = List.of(
                        batch.withResult().add(words, 8, 5),
                        batch.withResult().add(words, 8, 2),
                        batch.when(words, 8, 5).withResult().push(ring, bytes("no")),
                        batch.when(words, 8, 7).withResult().scatter(new Scatter().put(table, 0, bytes("yes"))),
                        batch.withResult().add(words, 8, 1));
                batch.commit();
            }
            sandbox.startWorker();
            results.forEach(result -> result.await(PATIENCE));
        }
    }

    @Test
    void inspectShowsConditionsResultsAndTheWordAsItWasThen() throws IOException {
        recordConditions();

        assertThat(done("inspect").lines().map(line -> line.substring(line.indexOf(") ") + 2)))
                .containsExactly(
                        "APPLIED add words@8 value=5 result=0 -> words@8=5",
                        "APPLIED add words@8 value=2 result=5 -> words@8=7",
                        "CONDITION_FAILED push ring \"no\" if(words@8 equals=5) found=7 result",
                        "APPLIED scatter entries(table@0 \"yes\") if(words@8 equals=7) result -> table@0+3",
                        "APPLIED add words@8 value=1 result=7 -> words@8=8");
        assertThat(fields(done("inspect --json"), "result", "returned", "found"))
                .containsExactly("true 0 -", "true 5 -", "true - 7", "true - -", "true 7 -");
        assertThat(fields(done("inspect --json --status condition_failed --region words"), "sequence"))
                .containsExactly("3");
        Path page = sandbox.file("page.html");
        done("inspect --html " + page);
        assertThat(page).content().contains("if(words@8 equals=5) found=7", "value=1 result=7");
    }

    @Test
    void aRecordingThatIsSentAgainGivesTheSameResults() throws IOException {
        recordConditions();
        Path script = Files.writeString(sandbox.file("script"), done("inspect --json"));
        done("region create words --size 64 --target again");
        done("region create table --size 64 --target again");
        done("region create ring --size 1k --ring --target again");

        assertThat(fields(done("send --target again " + script), "status", "value"))
                .containsExactly("APPLIED 0", "APPLIED 5", "CONDITION_FAILED 7", "APPLIED null", "APPLIED 7");
    }

    @Test
    void blameNamesTheConditionAndAReplayMatchesMemory() {
        recordConditions();

        assertThat(done("blame table --offset 0")).contains("scatter a:4 if(words@8 equals=7) with a result (");
        assertThat(done("blame table --offset 0 --json"))
                .contains("\"if\":{\"region\":\"words\",\"offset\":8,\"equals\":7},\"result\":true");
        assertThat(done("replay --verify")).contains("words: memory matches").doesNotContain("differs");
    }

    @Test
    void aReplayStopsJustBeforeAnyRequestOfAGroup() throws IOException {
        recordConditions();

        List<Integer> expected = List.of(0, 5, 7, 7, 7);
        for (int sequence = 1; sequence <= expected.size(); sequence++) {
            Path out = sandbox.file("before" + sequence);
            done("replay --before a:" + sequence + " --out " + out);
            assertThat((int) Files.readAllBytes(out.resolve("words"))[8]).isEqualTo(expected.get(sequence - 1));
            assertThat(Files.readAllBytes(out.resolve("table"))[0]).isEqualTo((byte) (sequence == 5 ? 'y' : 0));
        }
    }

    @Test
    void aReplaySaysWhyItCannotStopBeforeARequest() {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        ageOutTheStart();
        sandbox.stopWorker();
        try (Endpoint out = target.endpoint("late")) {
            out.add(words, 0, 1);
        }

        assertThat(rdmo(2, "replay --before filler:1").err()).contains("filler:1 is not in the retained", "expired");
        assertThat(rdmo(2, "replay --before late:1").err()).contains("the request is pending");
        assertThat(rdmo(2, "replay --before late:2").err()).contains("no such request is enqueued");
        assertThat(rdmo(2, "replay --before nobody:1").err()).contains("nobody", "filler");
        assertThat(rdmo(2, "replay --before 5m").err()).contains("--before", "is not a request");
        assertThat(rdmo(2, "replay --before late:1 --until late:1").err()).contains("give only one");
    }

    @Test
    void anExportHasTheOutstandingResultsAndNoCollectedAnswer() throws IOException {
        long secret = 0x5345_4352_4554_5321L;
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("a")) {
            out.add(words, 8, secret);
            out.withResult().add(words, 8, 3 - secret).await(PATIENCE);
            Result peeked = out.when(words, 8, 0).withResult().add(words, 8, 1);
            assertThat(peeked.peek(PATIENCE).wordValue()).hasValue(3);
            sandbox.stopWorker();
            var _ = out.withResult().add(words, 8, 1);
        }
        Path copy = sandbox.file("copy");
        done("export " + copy);

        Path results = Path.of("targets/default/endpoints/a/results");
        assertThat(sandbox.directory().resolve(results))
                .content(StandardCharsets.ISO_8859_1)
                .contains("!STERCES");
        assertThat(copy.resolve(results)).content(StandardCharsets.ISO_8859_1).doesNotContain("!STERCES");
        try (Worker _ = Worker.builder().start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("default").endpoint("a")) {
            assertThat(out.uncollectedResults())
                    .satisfiesExactly(
                            refused -> assertThat(refused.await(PATIENCE).wordValue())
                                    .hasValue(3),
                            pending ->
                                    assertThat(pending.await(PATIENCE).value()).isEqualTo(3));
        }
        assertThat(Commands.run(copy, "replay", "--verify").status()).isZero();
    }
}
