package io.rdmo.internal.fabric;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way onto the fabric. Two adapters can talk only if their providers have the same name.
 *
 * @param name {@code verbs;ofi_rxm}, {@code efa}, {@code tcp;ofi_rxm} or, after libfabric 1.17, {@code tcp}
 * @param device libfabric's domain: an RDMA device or a network interface
 * @param address null if the provider does not use IP addresses
 */
public record Provider(String name, String device, @Nullable InetAddress address) {
    /**
     * Those that an adapter could open on this host, best first. Nothing is opened.
     *
     * @throws IOException if libfabric is missing
     */
    public static List<Provider> present() throws IOException {
        return new Discovery(Libfabric.load()).present();
    }

    /**
     * Whether a device does the writes, with no help from the peer's process. It writes an aligned word whole. But rxm
     * grants {@code FI_DELIVERY_COMPLETE} and verbs does not keep it: a write is known to be in the peer's memory only
     * once a read that was started after it has completed.
     */
    public boolean isVerbs() {
        return isVerbs(name);
    }

    static boolean isVerbs(String name) {
        return name.startsWith("verbs");
    }

    /**
     * Whether its wait descriptor, if it gives one, can be polled. That of efa cannot: there {@code fi_trywait} neither
     * drains nor arms the device's channel, as only {@code fi_cq_sread} does, so after one event it stays ready for ever.
     */
    boolean canSleep() {
        return !name.equals("efa");
    }

    @Override
    public String toString() {
        return name + " on " + device + (address == null ? "" : " at " + address.getHostAddress());
    }
}
