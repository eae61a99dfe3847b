package io.rdmo.bench;

import io.rdmo.Endpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/** The requests of one case. The region of words is zero at the start of each round. */
interface Load {
    Duration PATIENCE = Duration.ofSeconds(60);

    /** Sends them all, waits for the answer to a flush, and returns the figures. */
    Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException;

    /** Throws unless memory holds just what was sent. */
    void check(Payloads payloads);

    default void close() throws IOException {}
}
