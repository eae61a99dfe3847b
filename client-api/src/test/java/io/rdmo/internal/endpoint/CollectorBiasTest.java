package io.rdmo.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.Requests;
import io.rdmo.testing.ApiFixture;
import io.rdmo.testing.ClientSandbox;
import io.rdmo.testing.Sandbox;
import java.lang.reflect.Field;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds the collector still inside its bias, where a race would catch it only for a few nanoseconds. */
class CollectorBiasTest extends ApiFixture<ClientSandbox> {
    private Results results;
    private PendingResult biased;

    CollectorBiasTest() {
        super(new ClientSandbox());
    }

    @BeforeEach
    void askAsAStreamDoes() throws ReflectiveOperationException {
        long sequence = out.withResult().add(table, 0, 1).sequence();
        Field session = Requests.class.getDeclaredField("session");
        session.setAccessible(true);
        results = ((EndpointSession) session.get(out)).results;
        biased = results.claimNext(sequence + 1);
    }

    @Test
    void anotherThreadWaitsForTheCollectorsStepAndEndsItsBias() throws InterruptedException {
        Bias bias = results.enterCollector();
        Thread other = Thread.ofPlatform().start(biased::close);
        try {
            await().atMost(Sandbox.PATIENCE).until(() -> !other.isAlive() || isGivingWay(other));
            assertThat(biased.isDone()).isFalse();
        } finally {
            bias.exit();
        }
        other.join();

        assertThat(biased.isDone()).isTrue();
        assertThat(results.enterCollector()).isNull();
    }

    private static boolean isGivingWay(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("giveWay"));
    }

    @Test
    void theCollectorMovesAResultOnOnlyOnce() {
        biased.close();

        biased.retract();

        assertThat(biased.isDone()).isTrue();
    }
}
