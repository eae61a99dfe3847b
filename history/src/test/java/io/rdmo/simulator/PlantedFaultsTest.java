package io.rdmo.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Tap;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultSink;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The simulator can fail. Each case cuts one call between the engine and a port, and answers it with a constant. */
class PlantedFaultsTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            words do not wait for payloads   | Memory.isDelivered           | true
            overlapping writes fly together  | Memory.isOrdered             | true
            pointers are never written       | Memory.publish               |
            regions are not forced           | Memory.force                 |
            there is no recovery             | Journal.last                 |
            progress is never stored         | EndpointQueue.settle         |
            batches are not forced           | EndpointQueue.forceBatches   |
            the journal is not forced        | Journal.forceAlongWith       |
            deferred groups are not noted    | Journal.markDeferred         |
            a sync point is not noted        | Journal.markSyncPoint        |
            a redo starts at the counters    | EndpointQueue.rewind         |
            progress is not forced           | EndpointQueue.forceProgress  |
            results are not forced           | EndpointQueue.forceResults   |
            results never have a place       | EndpointQueue.results        |
            a grow is not waited for         | Regions.mayHaveGrown         | false
            """)
    void aPlantedFaultIsCaughtAndShrunkToAFewActions(String fault, String cutCall, Boolean answer) {
        Wiring faulty = new Tap((name, call) -> name.equals(cutCall) ? answer : call.call());
        assertCaught(fault, faulty);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a ring's records are not forced before its tail | Memory.write
            a ring's tail is not forced before the answer   | Memory.publish
            """)
    void eachOfARingsForcesIsNeeded(String fault, String lastTransfer) {
        String[] last = {""};
        assertCaught(fault, new Tap((name, call) -> {
            if (name.equals("Memory.write") || name.equals("Memory.publish")) {
                last[0] = name;
            }
            return name.equals("Memory.forceRange") && last[0].equals(lastTransfer) ? null : call.call();
        }));
    }

    @Test
    void aResultThatIsOffByOneIsCaught() {
        assertCaught("a wrong value", withResults(results -> new ResultSink() {
            @Override
            public void applied(int slot, long sequence, long value) {
                results.applied(slot, sequence, value + 1);
            }

            @Override
            public void refused(int slot, long sequence, int op, Refusal refusal) {
                results.refused(slot, sequence, op, refusal);
            }
        }));
    }

    private static Wiring withResults(UnaryOperator<ResultSink> fault) {
        return new Tap((name, call) ->
                name.equals("EndpointQueue.results") ? fault.apply((ResultSink) call.call()) : call.call());
    }

    private static void assertCaught(String fault, Wiring faulty) {
        Finding finding = Finding.search(1, 400, faulty).orElseThrow(() -> new AssertionError("missed: " + fault));

        assertThat(finding.shrunk().actions()).hasSizeBetween(1, 8);
        assertThat(finding.toString()).contains("-Drdmo.seed=" + finding.seed(), "Send[endpoint=");
        assertThat(new Simulation(finding.shrunk(), Wiring.DIRECT).run())
                .as("without the fault")
                .isNull();
    }
}
