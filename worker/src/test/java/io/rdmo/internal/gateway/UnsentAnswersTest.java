package io.rdmo.internal.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.link.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class UnsentAnswersTest {
    private final UnsentAnswers answers = new UnsentAnswers();
    private final List<Wire> losers = new ArrayList<>();

    /** A wire is only a key here, so it needs no connection. */
    private Wire keep(ByteBuffer answer) {
        Wire wire = new Wire(null);
        answers.keep(wire, answer, () -> losers.add(wire));
        return wire;
    }

    @Test
    void pastTheLimitTheClientThatHasReadNothingForLongestLosesItsAnswer() throws IOException {
        ByteBuffer answer = ByteBuffer.allocate(10 << 20);
        Wire reading = keep(answer);
        Wire deaf = keep(answer);
        answers.forget(keep(answer));
        keep(answer);
        answers.keep(reading, answers.take(reading), () -> losers.add(reading));
        assertThat(losers).isEmpty();

        Wire newcomer = keep(answer);

        assertThat(losers).containsExactly(deaf);
        assertThatIOException().isThrownBy(() -> answers.take(deaf)).withMessageContaining("does not read");
        assertThat(answers.take(reading)).isSameAs(answer);
        assertThat(answers.take(newcomer)).isSameAs(answer);
    }

    @Test
    void shortAnswersCountWithTheTlsRecordsThatTheirConnectionsHold() {
        int connections = 8192;
        for (int i = 0; i < connections; i++) {
            keep(ByteBuffer.allocate(8));
        }

        assertThat(connections - losers.size()).isBetween(1000, UnsentAnswers.MAX_BYTES / (17 << 10));
    }
}
