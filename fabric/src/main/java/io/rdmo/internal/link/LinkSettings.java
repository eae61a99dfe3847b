package io.rdmo.internal.link;

import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One side's settings for its links. A null setting is chosen automatically.
 *
 * @param address the data path's address; by default, the local address of the control connection
 * @param patience for a client, how long a call tries to reach the worker; for a worker, the lease of a silent client
 */
public record LinkSettings(
        Token token,
        @Nullable String provider,
        @Nullable String device,
        @Nullable InetAddress address,
        Duration patience) {

    /** Reads the token file, if any. Throws {@link IllegalArgumentException} if the file is unreadable or invalid. */
    public static LinkSettings of(
            Optional<Path> tokenFile,
            Optional<String> provider,
            Optional<String> device,
            Optional<InetAddress> address,
            Duration patience) {
        return new LinkSettings(
                tokenFile.map(Token::read).orElse(Token.NONE),
                provider.orElse(null),
                device.orElse(null),
                address.orElse(null),
                patience);
    }
}
