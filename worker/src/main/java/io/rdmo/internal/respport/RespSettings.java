package io.rdmo.internal.respport;

import io.rdmo.internal.access.AccessFiles;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.resp.Limits;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** How a worker serves Redis clients. */
public record RespSettings(
        RespAddress address,
        Credentials credentials,
        @Nullable Path grantsFile,
        Limits limits) {
    public RespSettings(RespAddress address, Credentials credentials, @Nullable Path grantsFile) {
        this(address, credentials, grantsFile, Limits.DEFAULTS);
    }

    /** Throws {@link IllegalArgumentException} for settings that no directory would make right. */
    public void check() throws IOException {
        AccessFiles.check(credentials, grantsFile);
        switch (address) {
            case RespAddress.Unix(Path path) -> UnixSocket.check(path);
            case RespAddress.Tcp(Address tcp) -> {
                if (credentials.tokenFile().isEmpty()
                        && !tcp.resolve().stream()
                                .allMatch(socket -> socket.getAddress().isLoopbackAddress())) {
                    throw new IllegalArgumentException(
                            "serving RESP on " + tcp + " needs a token file, as it is off loopback");
                }
            }
        }
    }
}
