package io.rdmo.it.contract;

import java.util.Optional;
import io.rdmo.FabricOptions;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;

/**
 * What the links run over. The system properties {@code rdmo.test.provider}, {@code rdmo.test.address} (one of this
 * host's) and {@code rdmo.test.lease} (such as {@code PT60S}) choose it.
 */
record Transport(Optional<String> provider, String host, Duration lease, Path tokenFile) {
    enum Carrier {
        SOCKET,
        FABRIC
    }

    /** Writes a new token to that file. Skips the test if the provider is missing. */
    static Transport chosen(Carrier carrier, Path tokenFile) throws IOException {
        String provider = System.getProperty("rdmo.test.provider", "tcp;ofi_rxm");
        if (carrier == Carrier.FABRIC) {
            Needs.require(isPresent(provider), "libfabric with the provider " + provider);
        }
        return new Transport(
                carrier == Carrier.FABRIC ? Optional.of(provider) : Optional.empty(),
                System.getProperty("rdmo.test.address", "127.0.0.1"),
                Duration.parse(System.getProperty("rdmo.test.lease", "PT30S")),
                Files.writeString(tokenFile, UUID.randomUUID().toString()));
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
        FabricOptions options = FabricOptions.defaults().withTimeout(lease).withTokenFile(tokenFile);
        return provider.map(options::withProvider).orElse(options);
    }
}
