package io.rdmo.internal.respport;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.store.Names;
import java.nio.file.Path;

/** Where a worker takes Redis clients. */
public sealed interface RespAddress {
    String UNIX_PREFIX = "unix:";

    record Tcp(Address address) implements RespAddress {}

    record Unix(Path path) implements RespAddress {}

    /** Throws {@link IllegalArgumentException} unless the text is {@code HOST:PORT} or {@code unix:PATH}. */
    static RespAddress parse(String text) {
        try {
            if (!text.startsWith(UNIX_PREFIX)) {
                return new Tcp(Address.parse(text));
            }
            Path path = Path.of(text.substring(UNIX_PREFIX.length()));
            if (path.getFileName() != null && !path.toString().isBlank()) {
                return new Unix(path.toAbsolutePath());
            }
        } catch (IllegalArgumentException malformed) {
            // The error below names both forms.
        }
        throw new IllegalArgumentException(Names.quote(text)
                + " is not an address for RESP: write HOST:PORT or unix:PATH, such as 127.0.0.1:6380 or"
                + " unix:/run/rdmo/resp.sock");
    }
}
