package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs, once, that libfabric carries payloads off loopback, since libfabric encrypts nothing. */
final class ClearTextNotices {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    private final AtomicBoolean isLogged = new AtomicBoolean();

    void listening(Address address, LinkSettings settings) throws IOException {
        InetAddress data = settings.address();
        boolean isOffLoopback = data != null
                ? !data.isLoopbackAddress()
                : address.resolve().stream()
                        .anyMatch(socket -> !socket.getAddress().isLoopbackAddress());
        if (settings.wantsFabric() && isOffLoopback) {
            isLogged.set(true);
            LOG.info("libfabric carries every link, so payloads and RMA keys cross the network in the clear;"
                    + " without a provider, a device or a fabric address, they are encrypted");
        }
    }

    void fabricChosen(Wire wire) throws IOException {
        if (!wire.connection().localSocket().getAddress().isLoopbackAddress() && !isLogged.getAndSet(true)) {
            LOG.info(
                    "the client at {} has asked for libfabric, so its payloads and RMA keys cross the network in the"
                            + " clear, as will those of any other client that asks",
                    wire.peer());
        }
    }
}
