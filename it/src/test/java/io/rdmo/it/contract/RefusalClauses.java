package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.RefusedException;
import io.rdmo.Status;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A request runs whole or not at all, its initiator is told, and a fence stops what depends on it. */
abstract class RefusalClauses extends Clauses {
    RefusalClauses(Deployment deployment) {
        super(deployment);
    }

    private long appendTooMuch() {
        return out.append(tail.slice(0, 4), bytes("too much"));
    }

    @Test
    void aFlushCountsTheRefusedAndNamesTheFirstWhileOthersGoOn() {
        out.append(tail, bytes("ab"));
        long first = appendTooMuch();
        out.append(tail, bytes("cd"));
        out.append(words.pointer(8, words).slice(4, 64), bytes("over itself"));

        RefusedException refused = refusalOf(out);
        assertThat(refused.count()).isEqualTo(2);
        assertThat(refused).hasMessageContainingAll("append " + first + " of " + out.name(), "REGION_FULL", "of data");
        assertThat(appended()).isEqualTo("abcd");
        assertThat(ownedWords.counter(8)).isZero();
        out.flush(PATIENCE);
    }

    @Test
    void aRefusalStandsThroughReopeningUntilAFlushHasThrownIt() {
        long refused = appendTooMuch();
        out.startFlush();
        out = reopen(reopen(out));
        assertRefused(out, refused, Status.REGION_FULL, 1);

        out = reopen(out);
        out.fence().append(tail, bytes("told"));
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("told");
    }

    @Test
    void aFlagThatSaysDoneNeverFollowsMissingData() {
        long refused = appendTooMuch();
        out.fence().add(words, 8, 1);
        assertRefused(out, refused, Status.REGION_FULL, 2);
        assertThat(ownedWords.counter(8)).isZero();

        out.fence().add(words, 8, 1);
        out.flush(PATIENCE);
        assertThat(ownedWords.counter(8)).isOne();
    }

    @Test
    void aRequestForARegionThatWasMadeAgainIsStale() throws IOException {
        Deployment.Views old = deployment.region("remade", 64, Deployment.Backing.MEMORY);
        deployment.drop(old);
        Deployment.Views remade = deployment.region("remade", 64, Deployment.Backing.FILE);
        long stale = out.add(old.named(), 0, 1);
        out.add(remade.named(), 0, 10);

        assertRefused(out, stale, Status.STALE_REGION, 1);
        assertThat(remade.owned().counter(0)).isEqualTo(10);
        deployment.drop(remade);
    }

    @Test
    void whatTheClientCanSeeToBeWrongIsRejectedAndTakesNoSequence() {
        assertRejected(Status.UNKNOWN_REGION, () -> target.region("nowhere"));
        assertRejected(Status.OUT_OF_BOUNDS, () -> put(data, data.size() - 1, "xx"));
        assertRejected(Status.MISALIGNED, () -> out.add(words, 4, 1));
        assertRejected(Status.WRONG_KIND, () -> out.push(data, bytes("x")));
        assertRejected(Status.WRONG_KIND, () -> put(ring, 512, "x"));
        assertRejected(Status.TOO_LARGE, () -> out.push(ring, new byte[(int) ring.size()]));
        assertRejected(Status.TOO_LARGE, () -> out.append(tail, Deployment.memory((8 << 20) + 1)));

        assertThat(out.append(tail, bytes("first"))).isOne();
        out.flush(PATIENCE);
        assertThat(appended()).isEqualTo("first");
    }
}
