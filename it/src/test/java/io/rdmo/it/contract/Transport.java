package io.rdmo.it.contract;

import io.rdmo.FabricOptions;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/**
 * What the links run over. The system properties {@code rdmo.test.provider}, {@code rdmo.test.address} (one of this
 * host's) and {@code rdmo.test.lease} (such as {@code PT60S}) choose it.
 */
record Transport(Optional<String> provider, String host, Duration lease, Path tokenFile) {
    enum Carrier {
        /** In the clear, on loopback. Without the JVM's last compiler, TLS is slow for large payloads. */
        SOCKET,
        TLS,
        FABRIC
    }

    /** Writes a new token to that file, unless the socket is to be in the clear. Skips the test if the provider is missing. */
    static Transport chosen(Carrier carrier, Path tokenFile) throws IOException {
        String provider = System.getProperty("rdmo.test.provider", "tcp;ofi_rxm");
        if (carrier == Carrier.FABRIC) {
            Needs.require(isPresent(provider), "libfabric with the provider " + provider);
        }
        return new Transport(
                carrier == Carrier.FABRIC ? Optional.of(provider) : Optional.empty(),
                System.getProperty("rdmo.test.address", "127.0.0.1"),
                Duration.parse(System.getProperty("rdmo.test.lease", "PT30S")),
                carrier == Carrier.SOCKET
                        ? tokenFile
                        : Files.writeString(tokenFile, UUID.randomUUID().toString()));
    }

    private static boolean isPresent(String name) {
        try {
            return Provider.present().stream()
                    .anyMatch(provider -> provider.name().startsWith(name));
        } catch (IOException noLibrary) {
            return false;
        }
    }

    FabricOptions options() {
        FabricOptions options = FabricOptions.defaults().withTimeout(lease);
        if (Files.exists(tokenFile)) {
            options = options.withTokenFile(tokenFile);
        }
        return provider.map(options::withProvider).orElse(options);
    }
}
