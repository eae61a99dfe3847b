package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.ResultRequests;
import java.util.Map;

/** Fetch-and-adds on one counter, each awaited before the next. */
record Tickets(Region counter, int count, Latencies latencies) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        ResultRequests asking = out.withResult();
        Map<String, Double> figures = latencies.measure(count, ticket -> {
            if (asking.add(counter, 0, 1).await(PATIENCE).value() != ticket) {
                throw new IllegalStateException("ticket " + ticket + " is wrong");
            }
        });
        out.flush(PATIENCE);
        return figures;
    }

    @Override
    public void check(Payloads payloads) {
        if (counter.counter(0) != count) {
            throw new IllegalStateException("the counter is not " + count);
        }
    }
}
