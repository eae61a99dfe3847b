package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumingThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.KeptSpan;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import io.rdmo.RingReader;
import io.rdmo.Status;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What outlives a worker. The clients stay open, and find the next one by themselves. */
abstract class RestartClauses extends Clauses {
    private static final int BATCHES = 60;
    private static final int BATCH_BYTES = 8192;

    RestartClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void everyRequestOfAStreamTakesEffectOnceAcrossARestart() throws IOException {
        byte[] log = pattern(1, BATCHES * BATCH_BYTES);
        MemorySegment large = Deployment.memory(256 << 10).fill((byte) 'L');
        out.pipelineAtRiskOfLoss();
        Endpoint other = newEndpoint().pipelineAtRiskOfLoss();
        try (KeptSpan _ = deployment.initiator.keep(large)) {
            Pointer upperHalf = words.pointer(16, data).slice(data.size() / 2, data.size() / 2);
            other.append(upperHalf, large);
            send(log, 0, BATCHES / 3);
            deployment.stopWorker();
            send(log, BATCHES / 3, BATCHES * 2 / 3);
            other.append(upperHalf, large.fill((byte) 'M'));
            large.fill((byte) 'N');
            deployment.startWorker(false);
            send(log, BATCHES * 2 / 3, BATCHES);
            out.flush(PATIENCE);
            other.flush(PATIENCE);
            other.append(upperHalf, large);
            other.flush(PATIENCE);
        }

        assertSameBytes(ownedTail.bytes(), log);
        assertThat(words.counter(8)).isEqualTo(BATCHES);
        assertThat(reopen(out).checkpoint()).hasValue(BATCHES);
        int each = (int) large.byteSize();
        assertSameBytes(
                ownedData.bytes().asSlice(data.size() / 2, words.counter(16)),
                bytes("L".repeat(each) + "M".repeat(each) + "N".repeat(each)));
        try (RingReader reader = ownedRing.reader()) {
            for (int number = 0; number < BATCHES; number++) {
                assertThat(reader.next()).isTrue();
                assertSameBytes(reader.payload(), word(number));
            }
            assertThat(reader.next()).isFalse();
        }
    }

    private void send(byte[] log, int first, int end) {
        try (Batch batch = out.batch()) {
            for (int number = first; number < end; number++) {
                for (int offset = 0; offset < BATCH_BYTES; offset += 64) {
                    batch.append(tail, log, number * BATCH_BYTES + offset, 64);
                }
                batch.add(words, 8, 1);
                batch.push(ring, word(number));
                batch.checkpoint(number + 1L);
                batch.commit();
            }
        }
    }

    @Test
    void aPauseAndARefusalOutliveTheWorkerAndATimeoutSaysThatThereIsNone() throws IOException {
        long refused = out.append(tail.slice(0, 1), bytes("too much"));
        out.append(tail, bytes("before "));
        assertThat(ownedTail.await(0, PATIENCE)).isEqualTo(7);
        target.pause(PATIENCE);
        deployment.stopWorker();
        out.pipelineAtRiskOfLoss().append(tail, bytes("after"));
        assertPending(out, deployment.kind == Deployment.Kind.SIDECAR ? "no worker is running" : deployment.address);
        deployment.startWorker(false);

        assertPending(out, "the target is paused");
        assertThat(appended()).isEqualTo("before ");
        target.resume();
        assertRefused(out, refused, Status.REGION_FULL, 1);
        assertThat(appended()).isEqualTo("before after");
    }

    @Test
    void withSyncEveryOpWorksAndAFlushLeavesNothingOfAFileUnwritten() throws IOException {
        deployment.stopWorker();
        deployment.startWorker(true);
        try {
            byte[] log = pattern(1, 2 * BATCH_BYTES);
            send(log, 0, 2);
            out.scatter(put(data, log.length, "row").guard(words.guard(16)));
            out.flush(PATIENCE);

            assertSameBytes(ownedTail.bytes(), log);
            assertThat(words.counter(8)).isEqualTo(2);
            byte[] row = new byte[3];
            assertThat(ownedWords.guard(16).read(ownedData, log.length, row, PATIENCE))
                    .isPositive();
            assertThat(row).isEqualTo(bytes("row"));
            try (RingReader reader = ownedRing.reader()) {
                assertThat(List.of(reader.next(), reader.next(), reader.next())).containsExactly(true, true, false);
            }
            boolean hasDisk =
                    !Files.getFileStore(ownedData.path().orElseThrow()).type().equals("tmpfs");
            assumingThat(
                    hasDisk,
                    () -> assertThat(dirtyPagesOf(ownedData.path().orElseThrow()))
                            .isNotEmpty()
                            .containsOnly("0 kB"));
        } finally {
            deployment.stopWorker();
            deployment.startWorker(false);
            out.flush(PATIENCE);
        }
    }

    @ParameterizedTest(name = "sync {0}")
    @ValueSource(booleans = {false, true})
    void resultsOutliveTheWorkerWhetherOrNotTheirRequestsHadRun(boolean sync) throws Exception {
        deployment.stopWorker();
        deployment.startWorker(sync);
        try {
            ResultRequests asking = out.pipelineAtRiskOfLoss().withResult();
            Endpoint leaving = newEndpoint();
            Result ran = asking.add(words, 8, 5);
            Result refused = out.compareAndSwap(words, 8, 0, 1);
            eventually().until(refused::isDone);
            leaving.withResult().append(tail, bytes("abc"));
            leaving.compareAndSwap(words, 8, 0, 1);
            leaving.withResult().append(tail, bytes("de")).await(PATIENCE);
            target.pause(PATIENCE);
            leaving.withResult().append(tail, bytes("f"));
            leaving.close();
            Future<Result> queued = asking.add(words, 8, 1).toFuture();

            deployment.stopWorker();
            Result late = out.compareAndSwap(words, 8, 6, 9);
            assertThat(ran.value()).isZero();
            assertThatThrownBy(() -> late.await(BRIEF)).isInstanceOf(PendingException.class);
            deployment.startWorker(sync);
            assertPending(newEndpoint(), "the target is paused");
            target.resume();

            assertThat(resultOf(queued).value()).isEqualTo(5);
            assertThat(late.await(PATIENCE).isApplied()).isTrue();
            assertThat(ownedWords.counter(8)).isEqualTo(9);
            assertRefused(out, refused.sequence(), Status.CONDITION_FAILED, 1);
            assertThat(refused.wordValue()).hasValue(5);
            List<Result> left = open(target, leaving.name()).uncollectedResults();
            assertThat(left).extracting(Result::sequence).containsExactly(1L, 2L, 4L);
            assertThat(left.get(2).await(PATIENCE).value()).isEqualTo(5);
            assertThat(left.get(1).wordValue()).hasValue(5);
            assertThat(left.get(0).value()).isZero();
            assertThat(appended()).isEqualTo("abcdef");
        } finally {
            deployment.stopWorker();
            deployment.startWorker(false);
            out.flush(PATIENCE);
        }
    }

    @Test
    void aRefusalThatAResultDeliveredBeforeARestartBreaksNoFenceAfterIt() throws IOException {
        assertThat(out.compareAndSwap(words, 8, 1, 2).await(PATIENCE).isApplied())
                .isFalse();

        deployment.stopWorker();
        deployment.startWorker(false);

        out.fence().append(tail, bytes("done"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("done");
    }

    /** What the kernel has yet to write, of each of this process's mappings of the file. */
    private static List<String> dirtyPagesOf(Path file) throws IOException {
        List<String> amounts = new ArrayList<>();
        boolean isOfFile = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            isOfFile = line.endsWith(" " + file) || (isOfFile && !line.startsWith("VmFlags:"));
            if (isOfFile && (line.startsWith("Shared_Dirty:") || line.startsWith("Private_Dirty:"))) {
                amounts.add(line.substring(line.indexOf(':') + 1).strip());
            }
        }
        return amounts;
    }
}
