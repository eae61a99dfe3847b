package io.rdmo;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThreadTest extends Fixture {
    /** Enough for the endpoint to let this thread in without a compare-and-set. */
    private static final int STREAK = 100_000;

    private void makeCalls(int count) {
        for (int i = 0; i < count; i++) {
            assertThat(out.sequence()).isNotNegative();
        }
    }

    @Test
    void anEndpointPassesOnFromAThreadThatHasLongHadItAndIsClosedUnderIt() throws Exception {
        makeCalls(STREAK);
        assertThat(onAnotherThread(() -> out.append(tail, bytes("a"))).get()).isEqualTo(1);
        assertThat(out.append(tail, bytes("b"))).isEqualTo(2);
        makeCalls(STREAK);
        onAnotherThread(Executors.callable(out::close)).get();
        assertThatIllegalStateException()
                .isThrownBy(() -> out.append(tail, bytes("c")))
                .withMessage("endpoint sensor is closed");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, STREAK})
    void anEndpointWhoseThreadDiedInABatchCanBeClosed(int earlierCalls) throws Exception {
        Thread doomed = Thread.ofPlatform().start(() -> {
            makeCalls(earlierCalls);
            out.batch().append(tail, bytes("lost"));
        });
        doomed.join();

        reopen();

        assertThat(out.sequence()).isZero();
    }

    @Test
    void closingRdmoMissesNoEndpointThatIsJustBeingOpened() throws Exception {
        for (int round = 0; round < 10; round++) {
            Rdmo closing = sandbox.open();
            Target its = closing.target("collector");
            List<Endpoint> opened = Collections.synchronizedList(new ArrayList<>());
            FutureTask<Throwable> opener = onAnotherThread(() -> catchThrowable(() -> {
                while (true) {
                    opened.add(its.endpoint());
                }
            }));
            eventually().until(() -> !opened.isEmpty());

            closing.close();

            assertThat(opener.get()).hasMessage("the Rdmo for " + sandbox.directory() + " is closed");
            assertThat(opened)
                    .allSatisfy(endpoint -> assertThatIllegalStateException().isThrownBy(endpoint::sequence));
        }
    }
}
