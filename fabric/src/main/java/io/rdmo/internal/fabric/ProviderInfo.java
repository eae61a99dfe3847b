package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.getInt;
import static io.rdmo.internal.fabric.Native.getLong;
import static io.rdmo.internal.fabric.Native.getSize;

import io.rdmo.internal.fabric.Abi.FiDomainAttr;
import io.rdmo.internal.fabric.Abi.FiEpAttr;
import io.rdmo.internal.fabric.Abi.FiFabricAttr;
import io.rdmo.internal.fabric.Abi.FiInfo;
import io.rdmo.internal.fabric.Abi.FiRxAttr;
import io.rdmo.internal.fabric.Abi.FiTxAttr;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads an {@code fi_info}: what a provider grants, and what it asks of us. */
record ProviderInfo(long info) {
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int MOST_PIECES = 64;

    Provider provider() {
        long source = getLong(info + FiInfo.SRC_ADDR);
        return new Provider(
                Native.string(getLong(fabric() + FiFabricAttr.PROV_NAME)),
                Native.string(getLong(domain() + FiDomainAttr.NAME)),
                source == 0 ? null : host(Native.bytes(source, getLong(info + FiInfo.SRC_ADDRLEN))));
    }

    /** The IP address within one of this provider's addresses, or null if there is none. */
    @Nullable
    InetAddress host(byte[] address) {
        int format = getInt(info + FiInfo.ADDR_FORMAT);
        boolean isSocket = format == Abi.FI_SOCKADDR || format == Abi.FI_SOCKADDR_IN || format == Abi.FI_SOCKADDR_IN6;
        if (!isSocket || address.length < 16) {
            return null;
        }
        int family = ByteBuffer.wrap(address).order(ByteOrder.nativeOrder()).getShort();
        try {
            if (family == AF_INET) {
                return InetAddress.getByAddress(Arrays.copyOfRange(address, 4, 8));
            }
            return family == AF_INET6 && address.length >= 28
                    ? InetAddress.getByAddress(Arrays.copyOfRange(address, 8, 24))
                    : null;
        } catch (UnknownHostException e) {
            throw new AssertionError("an IP address has 4 or 16 bytes", e);
        }
    }

    long fabric() {
        return getLong(info + FiInfo.FABRIC_ATTR);
    }

    String fabricName() {
        return Native.string(getLong(fabric() + FiFabricAttr.NAME));
    }

    private long domain() {
        return getLong(info + FiInfo.DOMAIN_ATTR);
    }

    boolean needs(int registrationMode) {
        return (getInt(domain() + FiDomainAttr.MR_MODE) & registrationMode) != 0;
    }

    long keyMask() {
        long bytes = getSize(domain() + FiDomainAttr.MR_KEY_SIZE);
        return bytes == 0 || bytes >= Long.BYTES ? -1 : (1L << (bytes * Byte.SIZE)) - 1;
    }

    /** The room that the provider wants in front of every message. */
    int prefixBytes() {
        boolean wanted = (getLong(info + FiInfo.MODE) & Abi.FI_MSG_PREFIX) != 0;
        return wanted ? (int) getLong(getLong(info + FiInfo.EP_ATTR) + FiEpAttr.MSG_PREFIX_SIZE) : 0;
    }

    AdapterLimits limits(AdapterOptions options) {
        long transmit = getLong(info + FiInfo.TX_ATTR);
        long transferBytes = getSize(getLong(info + FiInfo.EP_ATTR) + FiEpAttr.MAX_MSG_SIZE);
        int messageBytes = (int) Math.min(options.bufferBytes(), transferBytes);
        return new AdapterLimits(
                messageBytes,
                Math.clamp(getSize(transmit + FiTxAttr.INJECT_SIZE), 0, messageBytes),
                transferBytes,
                Math.clamp(getSize(transmit + FiTxAttr.RMA_IOV_LIMIT), 1, MOST_PIECES),
                Math.clamp(getSize(transmit + FiTxAttr.SIZE), 1, options.operations()),
                Math.clamp(getSize(getLong(info + FiInfo.RX_ATTR) + FiRxAttr.SIZE), 1, options.receiveBuffers()),
                !needs(Abi.FI_MR_PROV_KEY) && keyMask() == -1);
    }
}
