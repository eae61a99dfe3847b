package io.rdmo.testing;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A target with a log of numbered records, each of which shows any change to it, and no worker yet. */
public abstract class StorageFixture {
    protected static final int MIB = 1 << 20;
    protected static final int RECORD_BYTES = 1024;
    /** For a wait that must time out. */
    protected static final Duration MOMENT = Duration.ofMillis(20);

    @RegisterExtension
    protected final WorkerSandbox sandbox = new WorkerSandbox();

    protected Target target;
    protected TargetStore store;
    protected Region tails;
    protected Region log;
    protected Pointer tail;

    @BeforeEach
    protected final void openTarget() throws IOException {
        target = sandbox.open().target("default");
        tails = target.create("tails", 4096);
        log = target.create("log", 2 * MIB);
        tail = tails.pointer(0, log);
        store = sandbox.store().target("default");
    }

    protected static byte[] record(int number) {
        byte[] bytes = new byte[RECORD_BYTES];
        new Random(number).nextBytes(bytes);
        return ByteBuffer.wrap(bytes).putInt(number).array();
    }

    protected static List<Integer> numbers(int first, int last, int... except) {
        return IntStream.rangeClosed(first, last)
                .filter(number -> IntStream.of(except).noneMatch(lost -> lost == number))
                .boxed()
                .toList();
    }

    /** The numbers of the records below a pointer, all of which must be whole. */
    protected static List<Integer> records(Pointer pointer) {
        byte[] bytes = pointer.bytes().toArray(JAVA_BYTE);
        List<Integer> numbers = new ArrayList<>();
        for (int at = 0; at < bytes.length; at += RECORD_BYTES) {
            int number = ByteBuffer.wrap(bytes).getInt(at);
            assertThat(Arrays.mismatch(Arrays.copyOfRange(bytes, at, at + RECORD_BYTES), record(number)))
                    .as("the first wrong byte of the record at %d", at)
                    .isEqualTo(-1);
            numbers.add(number);
        }
        return numbers;
    }

    /** The log's records, past which nothing may have been written. */
    protected List<Integer> logged() {
        MemorySegment rest = log.bytes().asSlice(tail.value(), 16 * RECORD_BYTES);
        assertThat(rest.mismatch(MemorySegment.ofArray(new byte[16 * RECORD_BYTES])))
                .as("past the tail")
                .isEqualTo(-1);
        return records(tail);
    }

    /** Enqueues each record as a batch, with its number as the checkpoint. */
    protected void send(Endpoint out, int first, int last) {
        for (int number = first; number <= last; number++) {
            try (Batch batch = out.batch()) {
                batch.append(tail, record(number));
                batch.checkpoint(number);
                batch.commit();
            }
        }
    }

    /** The same from a new writer of {@code sensor}, so in a new file. */
    protected void sendAndClose(int first, int last) {
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, first, last);
        }
    }

    protected Path path(String inTarget) {
        return sandbox.directory().resolve("targets/default").resolve(inTarget);
    }

    protected Path queue() {
        return store.endpoint("sensor").queue();
    }

    protected Path countersFile() {
        return path("endpoints/sensor/counters");
    }

    /** Runs a command that must succeed. */
    protected String rdmo(String... arguments) {
        Commands.Result result = Commands.run(sandbox.directory(), arguments);
        assertThat(result.status()).as("the status, with %s", result.err()).isZero();
        return result.out();
    }

    protected String skipDamage() {
        return rdmo("resume", "--skip-damage");
    }

    /** Each announcement brings a survey, which would otherwise come once a second. */
    protected void awaitStatus(String... parts) {
        eventually().untilAsserted(() -> {
            store.announce();
            assertThat(rdmo("status")).contains(parts);
        });
    }

    protected void awaitApplied(long sequence) throws IOException {
        try (Counters counters = store.endpoint("sensor").counters()) {
            eventually().until(() -> counters.appliedSequence() >= sequence);
        }
    }

    /** Has a worker apply what is queued, and stop. */
    protected void apply(long sequence) throws IOException {
        sandbox.startWorker();
        awaitApplied(sequence);
        sandbox.stopWorker();
    }

    /** Applies what is queued as one group, then puts all back to where a worker has only journalled that group. */
    protected void journalOnly(long sequence) throws IOException {
        byte[] progress = Stored.read(countersFile(), Cells.COUNTERS_APPLIED, 4096 - Cells.COUNTERS_APPLIED);
        long before = tail.value();
        int groups = Stored.entries(store.journal()).size();
        apply(sequence);
        assertThat(Stored.entries(store.journal())).hasSize(groups + 1).last().satisfies(entry -> entry.put(4, 0));
        Cells.set(path("control"), Cells.CONTROL_GROUP_OPEN, 1);
        Stored.write(countersFile(), Cells.COUNTERS_APPLIED, progress);
        Stored.write(log.path().orElseThrow(), before, new byte[(int) (tail.value() - before)]);
        tail.set(before);
    }

    /** Fails unless a new endpoint of that target is served. */
    protected static void assertServed(Target served) {
        Pointer pointer = served.create("probe-tail", 8).pointer(0, served.create("probe", RECORD_BYTES));
        try (Endpoint other = served.endpoint("other")) {
            other.append(pointer, record(77));
            other.flush(PATIENCE);
        }
        assertThat(records(pointer)).containsExactly(77);
    }
}
