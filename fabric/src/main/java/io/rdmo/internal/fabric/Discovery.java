package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.getLong;
import static io.rdmo.internal.fabric.Native.putInt;
import static io.rdmo.internal.fabric.Native.putLong;

import io.rdmo.internal.fabric.Abi.FiDomainAttr;
import io.rdmo.internal.fabric.Abi.FiEpAttr;
import io.rdmo.internal.fabric.Abi.FiFabricAttr;
import io.rdmo.internal.fabric.Abi.FiInfo;
import io.rdmo.internal.fabric.Abi.FiRxAttr;
import io.rdmo.internal.fabric.Abi.FiTxAttr;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks libfabric which providers it has, and for one of them. */
final class Discovery {
    /**
     * Best first. {@code tcp;ofi_rxm} goes before {@code tcp} because every version speaks it. Of the providers left
     * out, shm checks neither keys nor bounds, and udp and sockets are not meant for production.
     */
    private static final List<String> NAMES = List.of("verbs;ofi_rxm", "efa", "tcp;ofi_rxm", "tcp");

    private static final long CAPABILITIES = Abi.FI_MSG | Abi.FI_RMA;

    /** Every operation has a context of its own, and none carries remote completion data. */
    private static final long MODES = Abi.FI_CONTEXT | Abi.FI_CONTEXT2 | Abi.FI_RX_CQ_DATA;

    private static final int REGISTRATION_MODES =
            Abi.FI_MR_LOCAL | Abi.FI_MR_VIRT_ADDR | Abi.FI_MR_ALLOCATED | Abi.FI_MR_PROV_KEY | Abi.FI_MR_ENDPOINT;

    private final Libfabric library;

    Discovery(Libfabric library) {
        this.library = library;
    }

    List<Provider> present() throws FabricException {
        Set<Provider> found = new LinkedHashSet<>();
        for (String name : NAMES) {
            long list = query(name, null);
            providerInfos(list, name).forEach(providerInfo -> found.add(providerInfo.provider()));
            library.freeInfo(list);
        }
        return List.copyOf(found);
    }

    /** Returns the provider that the options name. The caller frees the result's {@code fi_info}. */
    ProviderInfo choose(AdapterOptions options) throws IOException {
        String name = options.provider();
        if (!NAMES.contains(name)) {
            throw new IOException("the provider " + name + " is not supported: use verbs, efa or tcp");
        }
        InetAddress address = name.equals("efa") ? null : options.address();
        long list = query(name, address);
        try {
            for (ProviderInfo providerInfo : providerInfos(list, name)) {
                Provider provider = providerInfo.provider();
                if ((options.device() == null || options.device().equals(provider.device()))
                        && (address == null || address.equals(provider.address()))) {
                    return new ProviderInfo(library.copyInfo(providerInfo.info()));
                }
            }
        } finally {
            library.freeInfo(list);
        }
        throw new IOException("libfabric " + library.version() + " offers no " + name
                + (options.device() == null ? "" : " on " + options.device())
                + " at " + options.address().getHostAddress() + "; it has " + present());
    }

    private static List<ProviderInfo> providerInfos(long list, String name) {
        List<ProviderInfo> providerInfos = new ArrayList<>();
        for (long info = list; info != 0; info = getLong(info + FiInfo.NEXT)) {
            ProviderInfo providerInfo = new ProviderInfo(info);
            // efa-direct limits a message to one packet, and speaks another protocol under the same provider name.
            if (providerInfo.provider().name().equals(name)
                    && !providerInfo.fabricName().equals("efa-direct")) {
                providerInfos.add(providerInfo);
            }
        }
        return providerInfos;
    }

    /** Returns an {@code fi_info} list to free, or 0. Allows a message prefix only if the provider requires one. */
    private long query(String name, @Nullable InetAddress address) throws FabricException {
        long list = query(name, address, MODES);
        return list != 0 ? list : query(name, address, MODES | Abi.FI_MSG_PREFIX);
    }

    private long query(String name, @Nullable InetAddress address, long modes) throws FabricException {
        long hints = hints(modes);
        if (Provider.isVerbs(name)) {
            putLong(getLong(hints + FiInfo.TX_ATTR) + FiTxAttr.MSG_ORDER, Abi.FI_ORDER_RAW);
            putLong(getLong(hints + FiInfo.RX_ATTR) + FiRxAttr.MSG_ORDER, Abi.FI_ORDER_RAW);
        }
        long nameField = getLong(hints + FiInfo.FABRIC_ATTR) + FiFabricAttr.PROV_NAME;
        try (Arena arena = Arena.ofConfined()) {
            putLong(nameField, arena.allocateFrom(name).address());
            long list = Native.struct(arena);
            long node = address == null
                    ? 0
                    : arena.allocateFrom(address.getHostAddress()).address();
            long anyPort = address == null ? 0 : arena.allocateFrom("0").address();
            int result = library.getInfo(node, anyPort, address == null ? 0 : Abi.FI_SOURCE, hints, list);
            if (result == -Abi.FI_ENODATA) {
                return 0;
            }
            library.check(result, "fi_getinfo for " + name);
            return getLong(list);
        } finally {
            // The arena owns the name, so fi_freeinfo must not free it.
            putLong(nameField, 0);
            library.freeInfo(hints);
        }
    }

    private long hints(long modes) throws FabricException {
        long hints = library.copyInfo(0);
        putLong(hints + FiInfo.CAPS, CAPABILITIES);
        putLong(hints + FiInfo.MODE, modes);
        putInt(getLong(hints + FiInfo.EP_ATTR) + FiEpAttr.TYPE, Abi.FI_EP_RDM);
        putLong(getLong(hints + FiInfo.TX_ATTR) + FiTxAttr.OP_FLAGS, Abi.FI_DELIVERY_COMPLETE);
        long domain = getLong(hints + FiInfo.DOMAIN_ATTR);
        putInt(domain + FiDomainAttr.THREADING, Abi.FI_THREAD_DOMAIN);
        putInt(domain + FiDomainAttr.DATA_PROGRESS, Abi.FI_PROGRESS_MANUAL);
        putInt(domain + FiDomainAttr.RESOURCE_MGMT, Abi.FI_RM_ENABLED);
        putInt(domain + FiDomainAttr.AV_TYPE, Abi.FI_AV_TABLE);
        putInt(domain + FiDomainAttr.MR_MODE, REGISTRATION_MODES);
        return hints;
    }
}
