package io.rdmo.internal.fabric;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A libfabric provider on one device. Two adapters can talk only if their providers have the same name.
 *
 * @param name {@code verbs;ofi_rxm}, {@code efa}, {@code tcp;ofi_rxm} or, after libfabric 1.17, {@code tcp}
 * @param device libfabric's domain: an RDMA device or a network interface
 * @param address null if the provider does not use IP addresses
 */
public record Provider(String name, String device, @Nullable InetAddress address) {
    /**
     * Lists the providers that an adapter could open on this host, best first. Nothing is opened.
     *
     * @throws IOException if libfabric is missing
     */
    public static List<Provider> present() throws IOException {
        return new Discovery(Libfabric.load()).present();
    }

    /**
     * Whether an RDMA device does the writes, with no help from the peer's process. The device writes an aligned word
     * atomically. But although rxm grants {@code FI_DELIVERY_COMPLETE}, verbs does not honour it: a write is known to
     * be in the peer's memory only once a read that was started after the write has completed.
     */
    public boolean isVerbs() {
        return isVerbs(name);
    }

    static boolean isVerbs(String name) {
        return name.startsWith("verbs");
    }

    /**
     * Whether the provider's wait descriptor, if any, can be polled. On efa, only {@code fi_cq_sread} drains and arms
     * the device's channel, and {@code fi_trywait} does not, so after one event the descriptor stays ready for ever.
     */
    boolean canSleep() {
        return !name.equals("efa");
    }

    @Override
    public String toString() {
        return name + " on " + device + (address == null ? "" : " at " + address.getHostAddress());
    }
}
