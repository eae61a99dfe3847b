package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warnings about peers, who must not be able to fill the log. Thread-safe. */
final class Complaints {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final Duration BETWEEN_COMPLAINTS = Duration.ofSeconds(10);

    private Deadline quiet = Deadline.after(Duration.ZERO);

    /** Logs the warning, unless one was logged a moment ago. */
    synchronized void warn(String text) {
        if (quiet.hasPassed()) {
            quiet = Deadline.after(BETWEEN_COMPLAINTS);
            LOG.warn("{}", text);
        }
    }
}
