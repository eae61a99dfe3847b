package io.rdmo.it.contract;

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
record Fabric(String provider, String host, Duration lease, Path tokenFile) {
    /** Writes a new token to that file. Skips the test if the provider is missing. */
    static Fabric chosen(Path tokenFile) throws IOException {
        String provider = System.getProperty("rdmo.test.provider", "tcp;ofi_rxm");
        Needs.require(isPresent(provider), "libfabric with the provider " + provider);
        return new Fabric(
                provider,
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
        return FabricOptions.defaults()
                .withProvider(provider)
                .withTimeout(lease)
                .withTokenFile(tokenFile);
    }
}
