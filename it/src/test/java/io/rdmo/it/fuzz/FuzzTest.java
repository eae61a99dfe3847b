package io.rdmo.it.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.script.ScriptFuzz;
import io.rdmo.internal.gateway.GatewayFuzz;
import io.rdmo.internal.gateway.ResultsFuzz;
import io.rdmo.internal.journal.JournalFileFuzz;
import io.rdmo.internal.link.FragmentFuzz;
import io.rdmo.internal.link.HandshakeFuzz;
import io.rdmo.internal.remote.MemoryFrameFuzz;
import io.rdmo.internal.remote.RingFrameFuzz;
import io.rdmo.internal.resp.RespCommandFuzz;
import io.rdmo.internal.resp.RespParserFuzz;
import io.rdmo.internal.store.RingFuzz;
import io.rdmo.internal.store.StoreFuzz;
import io.rdmo.testing.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Fuzzes each target for a fixed number of inputs. {@code -Drdmo.fuzz.seconds=60} gives each that long instead, and
 * {@code -Drdmo.fuzz.seed=N} takes another path. A failure shows the stack, and the input in Base64.
 */
@Timeout(value = 7, unit = TimeUnit.DAYS) // The child has its own limit, which follows the length of the run.
@Tag("fuzz")
class FuzzTest {
    private static final int SECONDS = Integer.getInteger("rdmo.fuzz.seconds", 0);
    private static final int SEED = Integer.getInteger("rdmo.fuzz.seed", 1);
    private static final Duration PATIENCE = Duration.ofMinutes(3).plusSeconds(SECONDS);
    private static final int SHOWN_CHARS = 12_000;

    /** Jazzer's detectors of injection, which cost seconds to set up and have nothing to find here. */
    private static final String DETECTORS = Stream.of(
                    "ClojureLangHooks",
                    "Deserialization",
                    "ExpressionLanguageInjection",
                    "FilePathTraversal",
                    "LdapInjection",
                    "NamingContextLookup",
                    "OsCommandInjection",
                    "ReflectiveCall",
                    "RegexInjection",
                    "RegexRoadblocks",
                    "ScriptEngineInjection",
                    "ServerSideRequestForgery",
                    "SqlInjection",
                    "UnsafeSanitizer",
                    "XPathInjection")
            .map("com.code_intelligence.jazzer.sanitizers."::concat)
            .collect(Collectors.joining(":"));

    @TempDir
    Path scratch;

    @Test
    void everyRequestOfAnyBatchIsAppliedOrRefused() throws Exception {
        fuzz(BatchFuzz.class, 15_000, "faulty", "applied", "refused", "mixed");
    }

    @Test
    void anyGroupRecordIsRejectedOrRecoveredOrHaltsTheEngine() throws Exception {
        fuzz(GroupRecordFuzz.class, 15_000, "rejected", "recovered", "halted");
    }

    @Test
    void aJournalFileEndsAtItsLastWholeEntry() throws Exception {
        fuzz(JournalFileFuzz.class, 2_000, "damaged", "empty", "read");
    }

    @Test
    void aDamagedQueueGivesOnlyWhatWasWrittenAndCanBeSkippedToItsEnd() throws Exception {
        fuzz(QueueFuzz.class, 1_000, "whole", "skipped");
    }

    @Test
    void anyGapsFileEventsFileOrCatalogueIsReadOrRefusedByName() throws Exception {
        fuzz(StoreFuzz.class, 10_000, "gaps", "events", "regions", "refused");
    }

    @Test
    void anyRingIsReadToItsTailOrRefusedByName() throws Exception {
        fuzz(RingFuzz.class, 2_000, "read", "damaged", "mended");
    }

    @Test
    void anyScriptIsParsedOrRefusedWithItsLine() throws Exception {
        fuzz(ScriptFuzz.class, 15_000, "parsed", "refused");
    }

    @Test
    void whateverAPeerSendsInTheHandshakeNeitherSideAdmitsIt() throws Exception {
        fuzz(HandshakeFuzz.class, 600, "denied", "dropped", "answered", "gave up");
    }

    @Test
    void anyFragmentsGiveWholeFramesOrEndTheLink() throws Exception {
        fuzz(FragmentFuzz.class, 10_000, "framed", "waiting", "refused");
    }

    @Test
    void whateverAWorkerSendsARingsReaderIsTakenInOrderOrRefused() throws Exception {
        fuzz(RingFrameFuzz.class, 3_000, "records", "empty", "refused");
    }

    @Test
    void whateverAWorkerSendsAnExposingHostStaysWithinItsMemoryOrIsRefused() throws Exception {
        fuzz(MemoryFrameFuzz.class, 2_000, "ended", "dropped", "declined", "refused");
    }

    @Test
    void whateverAClientAsksIsAnsweredOrRefusedWithinTheDirectory() throws Exception {
        fuzz(GatewayFuzz.class, 2_000, "answered", "failed", "exposed", "opened", "refused");
    }

    @Test
    void anyClaimsAnswersOrDamagedResultsGiveNoWrongResult() throws Exception {
        fuzz(ResultsFuzz.class, 1_500, "claimed", "heard", "refused", "inherited");
    }

    @Test
    void anyBytesOfARedisClientGiveTheSameCommandsHoweverTheyAreCut() throws Exception {
        fuzz(RespParserFuzz.class, 5_000, "parsed", "waiting", "refused");
    }

    @Test
    void anyCommandOfARedisClientGetsOneAnswerThatSaysWhetherItWasEnqueued() throws Exception {
        fuzz(RespCommandFuzz.class, 1_500, "answered", "rejected", "refused");
    }

    private void fuzz(Class<? extends FuzzTarget> target, int runs, String... outcomes) throws Exception {
        Files.createDirectory(scratch.resolve(Driver.CORPUS));
        Path log = scratch.resolve("log");
        Process jazzer = new ProcessBuilder(command(target, runs))
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(jazzer.waitFor(PATIENCE)).as("it ended").isTrue();
        } finally {
            jazzer.descendants().forEach(ProcessHandle::destroyForcibly);
            jazzer.destroyForcibly().onExit().join();
        }
        String output = new String(Files.readAllBytes(log), UTF_8);
        assertThat(jazzer.exitValue())
                .as(
                        "the status of seed %d, after%n%s",
                        SEED, output.substring(Math.max(0, output.length() - SHOWN_CHARS)))
                .isZero();
        String tally = find(output, "outcomes: (.*)");
        String executions = find(output, "Done (\\d+) runs");
        int first = Integer.parseInt(find(output, "INITED cov: (\\d+)"));
        int last = Integer.parseInt(find(output, "DONE +cov: (\\d+)"));
        System.out.printf(
                "%s: %s inputs, %d to %d edges, %s%n", target.getSimpleName(), executions, first, last, tally);
        assertThat(last).as("the edges covered, against those of the seeds").isGreaterThan(first);
        assertThat(tally).contains(outcomes);
    }

    private List<String> command(Class<? extends FuzzTarget> target, int runs) {
        return List.of(
                // A direct child would start with this JVM's peak memory as its own, and libFuzzer has a limit on that.
                "sh",
                "-c",
                "\"$@\"; exit $?",
                "sh",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of(System.getProperty("rdmo.checkout"), "bin", "jvm.options"),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=" + (SECONDS > 0 ? 4 : 1),
                "-XX:-OmitStackTraceInFastThrow",
                "-XX:+EnableDynamicAgentLoading",
                "-Djdk.attach.allowAttachSelf=true",
                "-Djava.io.tmpdir=" + scratch,
                "-D" + Driver.TARGET + "=" + target.getName(),
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + Driver.class.getName(),
                "--instrumentation_includes=io.rdmo.**:com.fasterxml.jackson.core.json.**",
                "--custom_hook_includes=io.rdmo.**",
                "--disabled_hooks=" + DETECTORS,
                "-seed=" + SEED,
                "-max_len=2048",
                "-timeout=" + Sandbox.PATIENCE.toSeconds(),
                SECONDS > 0 ? "-max_total_time=" + SECONDS : "-runs=" + runs,
                Driver.CORPUS);
    }

    private static String find(String output, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(output);
        assertThat(matcher.find()).as("%s in%n%s", pattern, output).isTrue();
        return matcher.group(1);
    }
}
