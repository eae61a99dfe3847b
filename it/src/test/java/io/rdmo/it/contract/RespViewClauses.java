package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** What a Redis client reads while requests run, with no flush. */
abstract class RespViewClauses extends RespClauses {

    /** More than one message of a link, so that it is written in several steps. */
    private static final int ROW_BYTES = 70_000;

    private static final int ROWS = 20;

    RespViewClauses(Deployment deployment) {
        super(deployment);
    }

    private static String filled(long value) {
        return Character.toString((char) value).repeat(ROW_BYTES);
    }

    @Test
    void everyByteBelowAPointerIsThereWhenThePointerIsSeen() {
        byte[] log = pattern(1, ROWS * ROW_BYTES);
        RespClient writer = connect();
        var _ = meanwhile(() -> {
            for (int sent = 0; sent < log.length; sent += ROW_BYTES) {
                writer.call(expand("RDMO.APPEND @ * words 0 data"), (Object)
                        Arrays.copyOfRange(log, sent, sent + ROW_BYTES));
            }
            return null;
        });
        for (int seen = 0; seen < log.length; ) {
            int now = Math.toIntExact((Long) call("RDMO.COUNTER ~/words 0"));
            assertSameBytes(
                    MemorySegment.ofArray(bytes((String) call("RDMO.READ ~/data", seen, now - seen))),
                    Arrays.copyOfRange(log, seen, now));
            seen = now;
        }
    }

    @Test
    void aFencedFlagIsNeverSeenBeforeTheDataThatItFollows() {
        RespClient writer = connect();
        var _ = meanwhile(() -> {
            for (int row = 1; row <= ROWS; row++) {
                writer.send(command("RDMO.SCATTER @ * data", row * ROW_BYTES, filled(row))
                        + command("RDMO.ADD @ * words 0 1 --fence"));
            }
            return null;
        });
        for (long done = 0; done < ROWS; ) {
            done = (Long) call("RDMO.COUNTER ~/words 0");
            assertSameBytes(
                    MemorySegment.ofArray(bytes((String) call("RDMO.READ ~/data", done * ROW_BYTES, ROW_BYTES))),
                    bytes(filled(done)));
        }
    }

    @Test
    void aGuardedRowIsNeverTorn() throws Exception {
        assertRowIsNeverTorn("words", "data");
    }

    @Test
    void aReadThatCannotBeDoneIsRejectedAsIsEachReadOfADroppedRegion() throws IOException {
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.READ ~/data", data.size() - 3, 4);
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.READ ~/data -1 4");
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.ROW ~/words 0 data", Long.MAX_VALUE, 4);
        assertRejects(Status.MISALIGNED, "RDMO.COUNTER ~/words 4");

        Deployment.Views gone = deployment.region("dropped", 64, Deployment.Backing.FILE);
        List<String> reads = List.of(
                "RDMO.READ ~/dropped 0 8",
                "RDMO.COUNTER ~/dropped 0",
                "RDMO.ROW ~/dropped 0 data 0 1",
                "RDMO.ROW ~/words 0 dropped 0 1");
        assertThat(reads).map(this::call).containsExactly("\0".repeat(8), 0L, List.of(0L, "\0"), List.of(0L, "\0"));
        deployment.drop(gone);
        reads.forEach(read -> assertRejects(Status.UNKNOWN_REGION, read));
    }

    @Test
    void namedReadersEachSeeEveryRecordOfTwoEndpointsAndOneThatIsDownStallsOnlyThePushers() throws Exception {
        Deployment.Views shared = deployment.ring("shared", 4096, Deployment.Backing.FILE);
        List<String> readers = List.of("up", "down");
        readers.forEach(
                reader -> assertThat(call("RDMO.READER ~/shared", reader)).isEqualTo(1L));
        List<RespClient> sleepers = readers.stream()
                .map(reader -> begin("RDMO.NEXT ~/shared", reader, "-", 1, 600_000))
                .toList();
        int each = 20;
        for (int number = 1; number <= each; number++) {
            for (String pusher : List.of("@-a", "@-b")) {
                assertThat(call("RDMO.PUSH " + pusher, number, "shared", pattern(number, 1000)))
                        .isEqualTo((long) number);
            }
        }
        sleepers.forEach(sleeper -> assertThat((List<?>) sleeper.read()).hasSize(1));
        eventually().until(() -> ((List<?>) call("RDMO.NEXT ~/shared up - 9 0")).size() == 3);
        write("APPEND", "words 0 data past --flush");

        RespClient other = connect();
        Future<Map<Object, Integer>> late = meanwhile(() -> consume(other, "down", 2 * each));
        assertThat(consume(client, "up", 2 * each))
                .isEqualTo(resultOf(late))
                .isEqualTo(Map.of(endpoint + "-a", each, endpoint + "-b", each));
        deployment.drop(shared);
    }

    /** Returns how many records each endpoint had, in its order. */
    private Map<Object, Integer> consume(RespClient own, String reader, int count) {
        Map<Object, Integer> counts = new HashMap<>();
        Object after = "-";
        for (int seen = 0; seen < count; seen++) {
            List<?> record =
                    (List<?>) ((List<?>) own.call(expand("RDMO.NEXT ~/shared"), reader, after, 1, PATIENCE.toMillis()))
                            .getFirst();
            assertThat(bytes((String) record.get(2)))
                    .isEqualTo(pattern(counts.merge(record.get(1), 1, Integer::sum), 1000));
            after = record.getFirst();
            assertThat(own.call(expand("RDMO.RELEASE ~/shared"), reader, after)).isEqualTo("+OK");
        }
        return counts;
    }
}
