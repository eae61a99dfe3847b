package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchLayout;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FairnessTest {
    private static final String GROUPFUL = "x".repeat(Group.MAX_BYTES);

    private final Rig rig = new Rig(MemoryKind.MAPPED);
    private final int table = rig.region(Group.MAX_BYTES);
    private final AppendOperands log = rig.log(4096);

    @Test
    void endpointsThatEachFillAGroupTakeTurnsHoweverManyAreIdle() {
        List<Initiator> busy = Stream.generate(rig::endpoint).limit(3).toList();
        for (int i = 0; i < 10; i++) {
            rig.endpoint();
        }
        busy.forEach(each -> each.send(Collections.nCopies(3, put(table, 0, GROUPFUL))));
        for (int i = 0; i < 6; i++) {
            rig.step();
        }
        assertThat(busy).extracting(Initiator::applied).containsExactly(2L, 2L, 2L);
    }

    @Test
    void scattersOntoABusyPointerAreNotStarvedWhenAThirdEndpointFillsEveryGroup() {
        Initiator appender = rig.endpoint();
        List<Initiator> rewinders = List.of(rig.endpoint(), rig.endpoint());
        Initiator filler = rig.endpoint();
        rewinders.forEach(each -> each.send(put(log.pointerRegion(), 0, word(0))));
        for (int i = 0; i < 6; i++) {
            appender.send(append(log, "a"));
            filler.send(put(table, 0, GROUPFUL));
            rig.step();
        }

        assertThat(rewinders).extracting(Initiator::applied).containsExactly(1L, 1L);
        assertThat(appender.applied()).isGreaterThan(3);
        assertThat(filler.applied()).isEqualTo(6);
    }

    @Test
    void anAppendIsNotStarvedByScattersOnBothSidesOfItsPointer() {
        Initiator writer = rig.endpoint();
        Initiator appender = rig.endpoint();
        Initiator filler = rig.endpoint();
        int header = rig.region(24);
        appender.send(append(new AppendOperands(header, 8, log.dataRegion(), 0, 8), "a"));
        for (int i = 0; i < 3; i++) {
            writer.send(scatter(entry(header, 0, "x"), entry(header, 16, "y")));
            filler.send(put(table, 0, GROUPFUL));
            rig.step();
        }
        assertThat(appender.applied()).isEqualTo(1);
    }

    @Test
    void guardsThatAreFetchedFromAmongStagedRowsDoNotEndTheGroup() {
        rig.endpoint()
                .send(IntStream.range(0, 1000)
                        .map(i -> i * 77 % 1000 * 16)
                        .mapToObj(guard -> guarded(table, guard, entry(table, guard + 8L, "some row")))
                        .toList());
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig)).containsExactly(1000L);
    }

    @Test
    void anEndpointThatWasCrowdedOutCanStillBePausedOrRemoved() {
        Initiator appender = rig.endpoint();
        Initiator paused = rig.endpoint();
        Initiator removed = rig.endpoint();
        appender.send(append(log, "a"));
        paused.send(put(log.pointerRegion(), 0, word(7)));
        removed.send(put(log.pointerRegion(), 0, word(9)));
        rig.step();
        rig.engine().setPaused(paused.id(), true);
        rig.engine().remove(removed.id());
        appender.send(append(log, "b"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("ab");
    }

    @Test
    void aFloodOfRefusalsLeavesRoomForOthersInTheSameGroup() {
        Initiator flooder = rig.endpoint();
        Initiator other = rig.endpoint();
        flooder.send(Collections.nCopies(100_000, append(new AppendOperands(99, 0, 99, 0, 0), "")));
        other.send(append(log, "a"), FLUSH);
        rig.step();

        assertThat(other.applied()).isEqualTo(2);
        assertThat(flooder.applied()).isLessThan(100_000);
        rig.drain();
        assertThat(flooder.unreported().count()).isEqualTo(100_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refusedBatchesCountTowardsAGroupSoTheQueueNeedNotKeepThemAll(boolean unreadable) {
        Initiator out = rig.endpoint();
        for (int i = 0; i < 8; i++) {
            out.sendDamaged(
                    List.of(put(99, 0, GROUPFUL)),
                    batch -> batch.set(I8, BatchLayout.HEADER_BYTES + 1, (byte) (unreadable ? 4 : 0)));
        }
        rig.drain();

        assertThat(out.unreported().count()).isEqualTo(8);
        assertThat(out.queue().mostBytesLent()).isLessThan(3L * Group.MAX_BYTES);
    }
}
