package io.rdmo.internal.link;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One side's settings for its links. A null setting is chosen automatically.
 *
 * @param address the data path's address; by default, the local address of the control connection
 * @param patience for a client, how long a call tries to reach the worker; for a worker, the lease of a silent client
 * @param wantsFabric whether this side asks for libfabric
 */
public record LinkSettings(
        Credentials credentials,
        @Nullable String provider,
        @Nullable String device,
        @Nullable InetAddress address,
        Duration patience,
        boolean wantsFabric) {
    /** The provider that asks for libfabric, and leaves the choice to the two sides. */
    public static final String AUTO = "auto";

    /** Any of the provider, the device and the address asks for libfabric. */
    public LinkSettings(
            Credentials credentials,
            @Nullable String provider,
            @Nullable String device,
            @Nullable InetAddress address,
            Duration patience) {
        this(
                credentials,
                AUTO.equals(provider) ? null : provider,
                device,
                address,
                patience,
                provider != null || device != null || address != null);
    }

    public static LinkSettings of(
            Credentials credentials,
            Optional<String> provider,
            Optional<String> device,
            Optional<InetAddress> address,
            Duration patience) {
        return new LinkSettings(
                credentials, provider.orElse(null), device.orElse(null), address.orElse(null), patience);
    }
}
