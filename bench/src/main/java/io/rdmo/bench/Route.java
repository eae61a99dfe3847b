package io.rdmo.bench;

import io.rdmo.FabricOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** What carries a case's traffic over loopback. */
enum Route {
    SOCKET,
    /** The socket with a token, which makes it TLS even on loopback. */
    TLS,
    FABRIC;

    private static final String PROVIDER = "tcp;ofi_rxm";

    /** The options of the worker and of each client. The first to ask leaves the token in that directory. */
    FabricOptions options(Path directory) throws IOException {
        return switch (this) {
            case SOCKET -> FabricOptions.defaults();
            case TLS -> FabricOptions.defaults().withTokenFile(token(directory));
            case FABRIC -> FabricOptions.defaults().withProvider(PROVIDER);
        };
    }

    private static Path token(Path directory) throws IOException {
        Path file = directory.resolve("bench-token");
        return Files.exists(file)
                ? file
                : Files.writeString(file, UUID.randomUUID().toString());
    }
}
