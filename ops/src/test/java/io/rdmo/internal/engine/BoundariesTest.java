package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchLayout;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Around each size at which a record, turn or group ends, every request appears with no flush to push it. */
class BoundariesTest {
    // These are private to other packages. Each test checks where its groups end, so it fails if one changes.
    private static final int MAX_RUN = 65_535;
    private static final int MAX_WRITES = 16_384;
    private static final int MAX_WORDS = 32_768;

    /** A scatter of this payload costs 1 KiB of a turn, with its entry's header and its step. */
    private static final String KIB_PAYLOAD = "k".repeat(1024 - 32);

    private final Rig rig = new Rig(MemoryKind.MAPPED);
    private final Initiator out = rig.endpoint();

    @ParameterizedTest
    @ValueSource(ints = {1, MAX_RUN - 1, MAX_RUN, MAX_RUN + 1})
    void appendsAroundTheLongestRun(int count) {
        AppendOperands log = rig.log(count);
        String expected = letters(count);
        out.send(calls(count, i -> append(log, expected.substring(i, i + 1))));
        int recordBytes = (count > MAX_RUN ? 16 : 8) + AppendOperands.BYTES;
        assertThat(out.backlogBytes()).isEqualTo(BatchLayout.HEADER_BYTES + recordBytes + count);

        assertGroupsEndAt(Integer.MAX_VALUE, count);
        assertThat(rig.appended(log)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Lane.TURN_BYTES / 1024 - 1, Lane.TURN_BYTES / 1024, Lane.TURN_BYTES / 1024 + 1})
    void scattersAroundOneTurn(int count) {
        int table = sendKibScatters(count);
        rig.endpoint().send(scatter());
        rig.drain();

        assertThat(Journalled.groups(rig).getFirst().runs().getFirst().count())
                .isEqualTo(Math.min(count, Lane.TURN_BYTES / 1024));
        assertThat(rig.read(table, 0, count * KIB_PAYLOAD.length())).isEqualTo(KIB_PAYLOAD.repeat(count));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Group.MAX_BYTES / 1024 - 1, Group.MAX_BYTES / 1024, Group.MAX_BYTES / 1024 + 1})
    void scattersAroundTheBytesOfOneGroup(int count) {
        int table = sendKibScatters(count);
        assertGroupsEndAt(Group.MAX_BYTES / 1024, count);
        assertThat(rig.read(table, 0, count * KIB_PAYLOAD.length())).isEqualTo(KIB_PAYLOAD.repeat(count));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Group.MAX_RUNS - 1, Group.MAX_RUNS, Group.MAX_RUNS + 1})
    void alternateRefusalsAroundTheRunsOfOneGroup(int count) {
        AppendOperands log = rig.log(count);
        out.send(calls(count, i -> i % 2 == 0 ? append(log, "x") : put(99, 0, "")));
        assertGroupsEndAt(Group.MAX_RUNS, count);

        assertThat(rig.appended(log)).isEqualTo("x".repeat((count + 1) / 2));
        assertThat(out.queue().stored().refused).isEqualTo(count / 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Group.MAX_ENDPOINTS - 1, Group.MAX_ENDPOINTS, Group.MAX_ENDPOINTS + 1})
    void endpointsAroundThoseOfOneGroup(int count) {
        AppendOperands log = rig.log(count);
        for (int i = 0; i < count; i++) {
            rig.endpoint().send(append(log, "x"));
        }
        assertGroupsEndAt(Group.MAX_ENDPOINTS, count);
        assertThat(rig.appended(log)).isEqualTo("x".repeat(count));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, MAX_WRITES - 1, MAX_WRITES, MAX_WRITES + 1})
    void scattersAroundTheWritesOfOneGroup(int count) {
        int table = rig.region(count);
        String expected = letters(count);
        out.send(calls(count, i -> put(table, i, expected.substring(i, i + 1))));
        assertGroupsEndAt(MAX_WRITES, count);
        assertThat(rig.read(table, 0, count)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, MAX_WORDS - 1, MAX_WORDS, MAX_WORDS + 1})
    void pointersAroundTheWordsOfTheCache(int count) {
        int tails = rig.region(count * 8L);
        int data = rig.region(count);
        out.send(calls(count, i -> append(new AppendOperands(tails, i * 8L, data, i, 1), "x")));
        rig.drain();

        assertThat(Journalled.requestsByGroup(rig).getLast()).isEqualTo((count - 1L) % MAX_WRITES + 1);
        assertThat(rig.read(tails, 0, count * 8)).isEqualTo(word(1).repeat(count));
        assertThat(rig.read(data, 0, count)).isEqualTo("x".repeat(count));
    }

    @Test
    void aMissThatFillsTheCacheHoldsUpNoOtherEndpoint() {
        Rig remote = new Rig(MemoryKind.DELAYED);
        int tails = remote.region(MAX_WORDS * 8L);
        int table = remote.region(8);
        Initiator filler = remote.endpoint();
        Initiator other = remote.endpoint();
        IntFunction<Call> touch = i -> append(new AppendOperands(tails, i * 8L, table, 0, 0), "");
        filler.send(calls(MAX_WORDS - 1, touch));
        remote.drain();
        remote.delayed().holdFetches(tails, (MAX_WORDS - 1) * 8L);
        filler.send(touch.apply(MAX_WORDS - 1));
        other.send(put(table, 0, "on"));
        remote.drain();
        assertThat(remote.read(table, 0, 2)).isEqualTo("on");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Group.MAX_BYTES / 16 - 1, Group.MAX_BYTES / 16, Group.MAX_BYTES / 16 + 1})
    void checkpointsAroundThoseOfOneGroup(int count) {
        AppendOperands log = rig.log(1);
        for (int i = 0; i < count; i++) {
            out.send();
        }
        out.send(append(log, "x"));
        rig.crashOnceJournalled();
        rig.drain();

        assertThat(rig.appended(log)).isEqualTo("x");
        assertThat(out.backlogBytes()).isZero();
    }

    @Test
    void aGroupThatFilledTheCacheIsRecoveredPastItsCheckpointsWithoutWaiting() {
        int tails = rig.region(MAX_WORDS * 8L);
        int table = rig.region(8);
        Initiator filler = rig.endpoint();
        out.send();
        out.send();
        out.send(put(table, 0, "on"));
        // Each of these loads a word and is refused.
        filler.send(calls(MAX_WORDS, i -> append(new AppendOperands(tails, i * 8L, table, 0, 0), "x")));
        rig.crashOnceJournalled();
        rig.drain();

        assertThat(rig.read(table, 0, 2)).isEqualTo("on");
        assertThat(filler.applied()).isEqualTo(MAX_WORDS);
    }

    private int sendKibScatters(int count) {
        int table = rig.region((long) count * KIB_PAYLOAD.length());
        for (long i = 0; i < count; i++) {
            out.send(put(table, i * KIB_PAYLOAD.length(), KIB_PAYLOAD));
        }
        return table;
    }

    /** Drains the engine, through a recovery of its first group. */
    private void assertGroupsEndAt(long most, long count) {
        rig.crashOnceJournalled();
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig))
                .isEqualTo(count <= most ? List.of(count) : List.of(most, count - most));
        assertThat(out.backlogBytes()).isZero();
    }

    private static List<Call> calls(int count, IntFunction<Call> call) {
        return IntStream.range(0, count).mapToObj(call).toList();
    }

    private static String letters(int count) {
        return "abcdefghijklmnopqrstuvw".repeat(count / 23 + 1).substring(0, count);
    }
}
