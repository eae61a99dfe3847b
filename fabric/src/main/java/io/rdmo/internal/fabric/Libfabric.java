package io.rdmo.internal.fabric;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** The library, loaded once and never unloaded, and the few functions that it exports by name. Thread-safe. */
final class Libfabric {
    private static final int API_VERSION = 1 << 16 | 17;

    private static @Nullable Libfabric loaded;

    private final MemorySegment getinfo;
    private final MemorySegment dupinfo;
    private final MemorySegment freeinfo;
    private final MemorySegment fabric;
    private final MemorySegment strerror;
    private final int version;

    private Libfabric(SymbolLookup symbols) {
        getinfo = symbols.findOrThrow("fi_getinfo");
        dupinfo = symbols.findOrThrow("fi_dupinfo");
        freeinfo = symbols.findOrThrow("fi_freeinfo");
        fabric = symbols.findOrThrow("fi_fabric");
        strerror = symbols.findOrThrow("fi_strerror");
        version = (int) Native.call(symbols.findOrThrow("fi_version"));
    }

    static synchronized Libfabric load() throws IOException {
        if (loaded == null) {
            loaded = load(location());
        }
        return loaded;
    }

    private static String location() {
        String path = System.getProperty("rdmo.libfabric", "");
        if (path.isEmpty()) {
            path = System.getenv().getOrDefault("RDMO_LIBFABRIC", "");
        }
        return path.isEmpty() ? "libfabric.so.1" : path;
    }

    private static Libfabric load(String location) throws IOException {
        String advice = ": install libfabric 1.17 or later. From Debian 12 and Ubuntu 24.04, apt install libfabric1."
                + " Older releases package too old a one: there, conda create -p /opt/libfabric -c conda-forge libfabric,"
                + " or build it. Give the path of such a libfabric.so.1, as in /opt/libfabric/lib, in RDMO_LIBFABRIC or"
                + " -Drdmo.libfabric";
        setDefaults();
        Libfabric library;
        try (SignalHandlers _ = new SignalHandlers()) {
            library = new Libfabric(SymbolLookup.libraryLookup(location, Arena.global()));
        } catch (IllegalArgumentException | NoSuchElementException e) {
            throw new IOException("cannot load libfabric from " + location + advice, e);
        }
        if (library.version < API_VERSION) {
            throw new IOException(location + " is libfabric " + library.version() + advice);
        }
        return library;
    }

    private static void setDefaults() {
        // The PSM libraries would take over SIGSEGV and SIGTERM, and other threads run before SignalHandlers undoes it.
        setDefault("IPATH_NO_BACKTRACE", "1");
        // libfabric's own registration cache patches the C library, and keeps a closed key alive.
        setDefault("FI_MR_CACHE_MONITOR", "disabled");
        // One set of receive buffers for all connections. Without it, verbs on 2.6 crashes in fi_close after errors.
        setDefault("FI_OFI_RXM_USE_SRX", "1");
        // Over tcp, rxm then only makes connections, and needs no buffers of its own. Both sides must agree.
        setDefault("FI_OFI_RXM_ENABLE_PASSTHRU", "1");
        // Over verbs, rxm locks 2,048 buffers of this size for each endpoint. Both sides must agree.
        setDefault("FI_OFI_RXM_BUFFER_SIZE", "8192");
        // rxm splits a message up to this long into such buffers. A rendezvous would never finish if the peer died.
        setDefault("FI_OFI_RXM_SAR_LIMIT", Integer.toString(AdapterOptions.MESSAGE_BYTES));
        // rxm posts enough receive buffers to hold 32 such messages. The default is 4,096 buffers.
        setDefault("FI_OFI_RXM_MSG_RX_SIZE", "256");
        // rxm sizes a completion queue for this many peers. A link has one, and Soft-RoCE refuses the default's size.
        setDefault("FI_UNIVERSE_SIZE", "16");
        // rxm looks for new connections this often, in microseconds, and until it does a waiting thread spins.
        setDefault("FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000");
        // tcp on 2.x keeps unexpected tagged messages of any size. Only a stranger sends tagged messages.
        setDefault("FI_TCP_MAX_SAVED", "0");
        // tcp would still set 16 MiB aside for unexpected messages, for each endpoint.
        setDefault("FI_TCP_MAX_RX_SIZE", "256");
        // Between two processes on one host efa would use shm, which checks neither keys nor bounds.
        setDefault("FI_EFA_ENABLE_SHM_TRANSFER", "0");
    }

    private static void setDefault(String name, String value) {
        try (Arena arena = Arena.ofConfined()) {
            long overwrite = 0;
            Native.call(
                    Native.libc("setenv"),
                    arena.allocateFrom(name).address(),
                    arena.allocateFrom(value).address(),
                    overwrite);
        }
    }

    String version() {
        return (version >>> 16) + "." + (version & 0xffff);
    }

    int getInfo(long node, long service, long flags, long hints, long result) {
        // The first call loads the providers.
        try (SignalHandlers _ = new SignalHandlers()) {
            return (int) Native.call(getinfo, API_VERSION, node, service, flags, hints, result);
        }
    }

    /** Copies one {@code fi_info}. Given 0, returns an empty struct of the size that this version expects. */
    long copyInfo(long info) throws FabricException {
        long copy = Native.call(dupinfo, info);
        check(copy == 0 ? -Abi.FI_ENOMEM : 0, "fi_dupinfo");
        return copy;
    }

    void freeInfo(long list) {
        Native.call(freeinfo, list);
    }

    int openFabric(long attributes, long result) {
        return (int) Native.call(fabric, attributes, result, 0);
    }

    /** Throws for a result that is a negated error number. */
    void check(long result, String action) throws FabricException {
        if ((int) result < 0) {
            throw failure((int) -result, action, "");
        }
    }

    FabricException failure(int code, String action, String detail) {
        String text = Native.string(Native.call(strerror, code));
        String message = action + " failed: " + text;
        if (!detail.isEmpty() && !detail.equals(text)) {
            message += " (" + detail + ")";
        }
        if (code == Abi.FI_ENOMEM) {
            message += "; RDMA devices need locked memory, so check ulimit -l";
        }
        return new FabricException(message);
    }
}
