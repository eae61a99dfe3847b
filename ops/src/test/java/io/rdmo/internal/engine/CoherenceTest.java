package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import org.junit.jupiter.api.Test;

/** Payloads, the owner and the word cache all reach the same pointers. */
@OnBothMemories
class CoherenceTest {
    private final Rig rig;
    private final Initiator out;
    private final AppendOperands log;

    CoherenceTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
        log = rig.log(8);
    }

    @Test
    void anAppendFollowsAScatterOntoItsPointer() {
        out.send(put(log.pointerRegion(), 0, word(3)), append(log, "ab"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("\0\0\0ab");
    }

    @Test
    void appendsOnBothSidesOfAScatterOntoOneByteOfTheirPointerKeepTheirOrder() {
        out.send(append(log, "abcd"), put(log.pointerRegion(), 0, "\1"), append(log, "X"));
        rig.drain();

        assertThat(rig.read(log.dataRegion(), 0, 4)).isEqualTo("aXcd");
        assertThat(rig.tail(log)).isEqualTo(2);
    }

    @Test
    void anAppendOntoAnotherPointerIsSeenByTheNextAppendThroughIt() {
        AppendOperands ontoPointer = new AppendOperands(rig.region(8), 0, log.pointerRegion(), 0, 8);
        out.send(append(log, "ab"), append(ontoPointer, word(5)), append(log, "c"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("ab\0\0\0c");
    }

    @Test
    void theOwnerMayRewindAPointerAfterAFlush() {
        out.send(append(log, "abcd"), FLUSH);
        rig.drain();
        assertRewindIsHonoured();
    }

    @Test
    void theOwnerMayRewindAPointerThatARefusedScatterEvicted() {
        rig.setTail(log, 8);
        Call refused = scatter(entry(log.pointerRegion(), 0, word(0)), entry(99, 0, "x"));
        out.send(append(log, "x"), refused, append(log, "y"), FLUSH);
        rig.drain();
        assertThat(out.takeAnswer(4).count()).isEqualTo(3);
        assertRewindIsHonoured();
    }

    @Test
    void theOwnerMayRewindAPointerOnceItsEndpointIsRemoved() {
        Initiator gone = rig.endpoint();
        gone.send(append(log, "abcd"));
        rig.drain();
        rig.engine().remove(gone.id());
        gone.send(append(log, "x"));
        assertRewindIsHonoured();
    }

    @Test
    void aPausedTargetIsNotWrittenAndItsOwnerMayRewindAPointer() {
        out.send(append(log, "abcd"));
        rig.drain();
        rig.engine().setPaused(true);
        out.send(append(log, "ef"), FLUSH);
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("abcd");
        assertThat(out.applied()).isEqualTo(1);

        rig.setTail(log, 1);
        rig.engine().setPaused(false);
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("aef");
    }

    @Test
    void aPausedEndpointHoldsUpNoOtherAndItsPointerMayBeRewound() {
        AppendOperands otherLog = rig.log(8);
        Initiator other = rig.endpoint();
        out.send(append(log, "abcd"));
        rig.drain();
        rig.engine().setPaused(out.id(), true);
        out.send(append(log, "ef"));
        other.send(append(otherLog, "on"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("abcd");
        assertThat(rig.appended(otherLog)).isEqualTo("on");

        rig.setTail(log, 1);
        rig.engine().setPaused(out.id(), false);
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("aef");
    }

    private void assertRewindIsHonoured() {
        rig.setTail(log, 0);
        out.send(append(log, "new"));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("new");
    }
}
