package io.rdmo.internal.link;

import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one side chooses for its links. Whatever is null is chosen for it.
 *
 * @param address that of the data path; by default, this side's of the control connection
 * @param patience for a client, how long a call tries to reach the worker; for a worker, the lease of a silent client
 */
public record LinkSettings(
        Token token,
        @Nullable String provider,
        @Nullable String device,
        @Nullable InetAddress address,
        Duration patience) {}
