package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.call;
import static io.rdmo.internal.fabric.Native.function;
import static io.rdmo.internal.fabric.Native.getLong;
import static io.rdmo.internal.fabric.Native.putInt;
import static io.rdmo.internal.fabric.Native.putLong;
import static io.rdmo.internal.fabric.Native.struct;

import io.rdmo.internal.fabric.Abi.FiAvAttr;
import io.rdmo.internal.fabric.Abi.FiCqAttr;
import io.rdmo.internal.fabric.Abi.FiOps;
import io.rdmo.internal.fabric.Abi.FiOpsAv;
import io.rdmo.internal.fabric.Abi.FiOpsCm;
import io.rdmo.internal.fabric.Abi.FiOpsDomain;
import io.rdmo.internal.fabric.Abi.FiOpsFabric;
import io.rdmo.internal.fabric.Abi.FiOpsMr;
import io.rdmo.internal.fabric.Abi.Fid;
import io.rdmo.internal.fabric.Abi.FidAv;
import io.rdmo.internal.fabric.Abi.FidDomain;
import io.rdmo.internal.fabric.Abi.FidEp;
import io.rdmo.internal.fabric.Abi.FidFabric;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A libfabric endpoint from its opening until it is closed, with the objects around it: fabric, domain, completion
 * queue, address vector and registered memory. Only the adapter's thread uses a port.
 */
final class Port {
    /** Not a limit: the address vector grows. */
    private static final int EXPECTED_PEERS = 2;

    private static final int KEY_ATTEMPTS = 8;
    private static final SecureRandom KEYS = new SecureRandom();

    private final Libfabric library;
    private final ProviderInfo providerInfo;
    private final Set<NativeRegistration> registrations = new HashSet<>();
    private long fabric;
    private long domain;
    private long queue;
    private long vector;
    private long endpoint;
    private int waitDescriptor = -1;
    private byte[] address = {};

    Port(Libfabric library, ProviderInfo providerInfo) {
        this.library = library;
        this.providerInfo = providerInfo;
    }

    /** Starts to listen. The port must be closed even if this fails. */
    void open(int completions) throws IOException {
        try (SignalHandlers _ = new SignalHandlers();
                Arena arena = Arena.ofConfined()) {
            openObjects(arena, completions);
        }
    }

    private void openObjects(Arena arena, int completions) throws IOException {
        long out = struct(arena);
        check(library.openFabric(providerInfo.fabric(), out), "fi_fabric");
        fabric = getLong(out);
        check(
                call(function(fabric, FidFabric.OPS, FiOpsFabric.DOMAIN), fabric, providerInfo.info(), out, 0),
                "fi_domain");
        domain = getLong(out);
        openQueue(arena, completions);

        long attributes = struct(arena);
        putInt(attributes + FiAvAttr.TYPE, Abi.FI_AV_TABLE);
        putLong(attributes + FiAvAttr.COUNT, EXPECTED_PEERS);
        check(create(FiOpsDomain.AV_OPEN, attributes, out), "fi_av_open");
        vector = getLong(out);

        check(create(FiOpsDomain.ENDPOINT, providerInfo.info(), out), "fi_endpoint");
        endpoint = getLong(out);
        check(bind(endpoint, vector, 0), "fi_ep_bind");
        check(bind(endpoint, queue, Abi.FI_SEND | Abi.FI_RECV), "fi_ep_bind");
        check(control(endpoint, Abi.FI_ENABLE, 0), "fi_enable");

        long name = struct(arena);
        putLong(out, Abi.STRUCT_BYTES);
        check(call(function(endpoint, FidEp.CM, FiOpsCm.GETNAME), endpoint, name, out), "fi_getname");
        address = Native.bytes(name, getLong(out));
        InetAddress asked = providerInfo.provider().address();
        if (asked != null && !asked.equals(providerInfo.host(address))) {
            throw new IOException(
                    providerInfo.provider() + " bound " + providerInfo.host(address) + " instead, so it was closed");
        }
    }

    private void openQueue(Arena arena, int completions) throws FabricException {
        long out = struct(arena);
        long attributes = struct(arena);
        putLong(attributes + FiCqAttr.SIZE, completions);
        putInt(attributes + FiCqAttr.FORMAT, Abi.FI_CQ_FORMAT_MSG);
        putInt(attributes + FiCqAttr.WAIT_OBJ, Abi.FI_WAIT_FD);
        boolean canWait = providerInfo.provider().canSleep() && create(FiOpsDomain.CQ_OPEN, attributes, out) == 0;
        if (!canWait) {
            putInt(attributes + FiCqAttr.WAIT_OBJ, Abi.FI_WAIT_NONE);
            check(create(FiOpsDomain.CQ_OPEN, attributes, out), "fi_cq_open");
        }
        queue = getLong(out);
        if (canWait && control(queue, Abi.FI_GETWAIT, out) == 0) {
            waitDescriptor = Native.getInt(out);
        }
    }

    private int create(int entry, long attributes, long out) {
        return (int) call(function(domain, FidDomain.OPS, entry), domain, attributes, out, 0);
    }

    private static int bind(long object, long other, long flags) {
        return (int) call(function(object, Fid.OPS, FiOps.BIND), object, other, flags);
    }

    private static int control(long object, int command, long argument) {
        return (int) call(function(object, Fid.OPS, FiOps.CONTROL), object, command, argument);
    }

    private static int closeObject(long object) {
        return object == 0 ? 0 : (int) call(function(object, Fid.OPS, FiOps.CLOSE), object);
    }

    private void check(long result, String action) throws FabricException {
        if ((int) result < 0) {
            throw library.failure((int) -result, action + " for " + providerInfo.provider(), "");
        }
    }

    long fabric() {
        return fabric;
    }

    long queue() {
        return queue;
    }

    long endpoint() {
        return endpoint;
    }

    /** A descriptor that is readable when the queue needs attention, or -1 if the provider has none. */
    int waitDescriptor() {
        return waitDescriptor;
    }

    byte[] address() {
        return address.clone();
    }

    /** Returns the {@code fi_addr_t}. */
    long insert(byte[] peer) throws FabricException {
        // libfabric takes no length: it reads as many bytes as the address's own family implies.
        boolean usesIp = providerInfo.host(address) != null;
        if (peer.length != address.length || (usesIp && (peer[0] != address[0] || peer[1] != address[1]))) {
            throw library.failure(
                    Abi.FI_EINVAL,
                    "inserting a peer",
                    "its address is not of the kind used by " + providerInfo.provider());
        }
        try (Arena arena = Arena.ofConfined()) {
            long out = struct(arena);
            long bytes = arena.allocateFrom(ValueLayout.JAVA_BYTE, peer).address();
            int inserted = (int) call(function(vector, FidAv.OPS, FiOpsAv.INSERT), vector, bytes, 1, out, 0, 0);
            check(inserted == 0 ? -Abi.FI_EINVAL : inserted, "fi_av_insert");
            return getLong(out);
        }
    }

    NativeRegistration register(MemorySegment memory, long access) throws FabricException {
        long handle = registerWithFreshKey(memory, access);
        if (providerInfo.needs(Abi.FI_MR_ENDPOINT)) {
            int result = bind(handle, endpoint, 0);
            result = result < 0 ? result : control(handle, Abi.FI_ENABLE, 0);
            if (result < 0) {
                closeObject(handle);
                check(result, "fi_mr_enable");
            }
        }
        NativeRegistration registered =
                new NativeRegistration(this, handle, memory, providerInfo.needs(Abi.FI_MR_VIRT_ADDR));
        registrations.add(registered);
        return registered;
    }

    int deregister(NativeRegistration registered, long handle) {
        registrations.remove(registered);
        return closeObject(handle);
    }

    private long registerWithFreshKey(MemorySegment memory, long access) throws FabricException {
        MemorySegment register = function(domain, FidDomain.MR, FiOpsMr.REG);
        try (Arena arena = Arena.ofConfined()) {
            long out = struct(arena);
            int result = -Abi.FI_ENOKEY;
            for (int i = 0; i < KEY_ATTEMPTS && result == -Abi.FI_ENOKEY; i++) {
                // A provider that picks its own keys ignores the requested key.
                long key = KEYS.nextLong() & providerInfo.keyMask();
                result = (int) call(register, domain, memory.address(), memory.byteSize(), access, 0, key, 0, out, 0);
            }
            check(result, "registering " + memory.byteSize() + " bytes");
            return getLong(out);
        }
    }

    /**
     * Closes every object, starting with the endpoint, which ends every transfer.
     *
     * @throws IllegalStateException if the endpoint stays open, and may therefore still use its memory
     */
    void close() {
        int result = closeObject(endpoint);
        if (result < 0) {
            throw new IllegalStateException(library.failure(-result, "closing " + providerInfo.provider(), ""));
        }
        // With the endpoint gone, a failure here can only leak.
        List.copyOf(registrations).forEach(NativeRegistration::release);
        closeObject(vector);
        closeObject(queue);
        closeObject(domain);
        closeObject(fabric);
    }
}
