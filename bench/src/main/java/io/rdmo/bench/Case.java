package io.rdmo.bench;

import java.util.EnumSet;
import java.util.List;

/** What is measured, and what rdmo must reach beside each peer. */
enum Case {
    // The main cases.
    APPEND_64_SINGLE("append-64-single", 64, "requests/s", new Goal(Contender.AERON, 0.9, 1.2)),
    APPEND_8_SINGLE("append-8-single", 8, "requests/s", new Goal(Contender.AERON, 1.5, 3)),
    APPEND_1K_SINGLE("append-1k-single", 1 << 10, "requests/s", new Goal(Contender.AERON, 0.9, 1.2)),
    APPEND_64("append-64", 64, "requests/s", new Goal(Contender.AERON_BATCHED, 0.75, 1)),
    APPEND_64_SMALL_PAGES("append-64-small-pages", 64, "requests/s", new Goal(Contender.AERON_BATCHED, 0.5, 0.8)),
    APPEND_64_TMPFS("append-64-tmpfs", 64, "requests/s", new Goal(Contender.AERON_BATCHED, 0.5, 0.8)),
    APPEND_64K("append-64k", 64 << 10, "requests/s", new Goal(Contender.COPY, 0.3, 0.45)),
    APPEND_64_SHARED("append-64-shared", 64, "requests/s", new Goal(Contender.AERON_CONCURRENT, 0.8, 1.2)),
    ROUNDTRIP("roundtrip", 64, "ns", new Goal(Contender.CHRONICLE, 1.5, 1)),
    APPEND_64_SYNC_WAITING("append-64-sync-waiting", 64, "requests/s", new Goal(Contender.REDIS, 2, 3)),
    SCATTER_64("scatter-64", 64, "entries/s", new Goal(Contender.AERON, 0.7, 1)),
    APPEND_64_SPREAD("append-64-spread", 64, "requests/s", new Goal(Contender.AERON, 0.4, 0.6)),

    // Those that run only when asked for.
    APPEND_64_KEPT(
            "append-64-kept", 64, "requests/s", Goal.none(Contender.AERON_ARCHIVE), Goal.none(Contender.CHRONICLE)),
    STALLS("stalls", 64, "ns", Goal.none(Contender.PING_PONG)),
    ROUNDTRIP_STEADY("roundtrip-steady", 64, "ns", Goal.none(Contender.PING_PONG)),
    APPEND_64_METRICS("append-64-metrics", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.98)),
    ENDPOINTS_64("endpoints-64", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.8)),
    ENDPOINTS_64_NEW("endpoints-64-new", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.8)),
    SCATTER_64_GUARDED("scatter-64-guarded", 64, "entries/s", new Goal(Contender.RDMO_SCATTER_64, 0.5)),
    RING_64("ring-64", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64_SINGLE, 0.7)),
    RING_64_READERS("ring-64-readers", 64, "worker ns/record", new Goal(Contender.RDMO_ONE_READER, 1.1)),
    ADD_HOT("add-hot", 8, "requests/s", new Goal(Contender.RDMO_APPEND_8_SINGLE, 1)),
    ADD_ROUNDTRIP("add-roundtrip", 8, "ns", new Goal(Contender.RDMO_ROUNDTRIP, 1.2)),
    ADD_RESULTS(
            "add-results",
            8,
            "requests/s",
            new Goal(Contender.RDMO_ADD_HOT, 0.334),
            new Goal(Contender.REDIS_INCRBY, 10)),
    SCATTER_64_CONDITIONAL("scatter-64-conditional", 64, "entries/s", new Goal(Contender.RDMO_SCATTER_64, 0.7)),
    IDLE("idle", 64, "% of a core"),
    IDLE_READER("idle-reader", 64, "% of a core"),
    RECOVERY("recovery", 64, "ms", new Goal(Contender.RDMO_NO_HISTORY, 2)),
    STARTUP("startup", 64, "ms", Goal.none(Contender.RDMO_NO_CACHE)),
    // Over the socket.
    NET_APPEND_1M("net-append-1m", 1 << 20, "requests/s", new Goal(Contender.SOCKET, 0.5), Goal.WAITING),
    NET_APPEND_1M_TLS("net-append-1m-tls", 1 << 20, "requests/s", new Goal(Contender.SOCKET_TLS, 0.5), Goal.WAITING),
    DPU_APPEND_1M("dpu-append-1m", 1 << 20, "requests/s", new Goal(Contender.SOCKET, 0.3), Goal.WAITING),
    NET_APPEND_64("net-append-64", 64, "requests/s", new Goal(Contender.REDIS_NO_LOG, 25), Goal.WAITING),
    NET_APPEND_64_TLS("net-append-64-tls", 64, "requests/s", new Goal(Contender.REDIS_NO_LOG, 15), Goal.WAITING),
    NET_ROUNDTRIP("net-roundtrip", 64, "ns", new Goal(Contender.SOCKET, 1.5)),
    NET_APPEND_64_SHARED("net-append-64-shared", 64, "requests/s", new Goal(Contender.RDMO_ONE_THREAD, 10)),
    RING_64_REMOTE("ring-64-remote", 64, "requests/s", new Goal(Contender.REDIS_XREADGROUP, 10)),
    IDLE_LINKS("idle-links", 64, "% of a core"),
    MEMORY("memory", 64, "KiB"),
    // Over Redis's protocol.
    RESP_PUSH_PIPELINED("resp-push-pipelined", 64, "requests/s", new Goal(Contender.REDIS_XADD, 2)),
    RESP_PUSH("resp-push", 64, "requests/s", new Goal(Contender.REDIS_XADD, 0.8)),
    RESP_PUSH_SYNC("resp-push-sync", 64, "requests/s", new Goal(Contender.REDIS_XADD, 1)),
    RESP_PYTHON("resp-python", 64, "requests/s", new Goal(Contender.REDIS_XADD, 5)),
    // Over libfabric.
    NET_APPEND_1M_FABRIC("net-append-1m-fabric", 1 << 20, "requests/s", new Goal(Contender.FABRIC, 0.4), Goal.WAITING),
    DPU_APPEND_1M_FABRIC("dpu-append-1m-fabric", 1 << 20, "requests/s", new Goal(Contender.FABRIC, 0.25), Goal.WAITING),
    NET_ROUNDTRIP_FABRIC("net-roundtrip-fabric", 64, "ns", new Goal(Contender.FABRIC, 2)),
    DPU_APPEND_64_FABRIC("dpu-append-64-fabric", 64, "requests/s"),
    DPU_APPEND_64_SPREAD_FABRIC("dpu-append-64-spread-fabric", 64, "requests/s"),
    DPU_SCATTER_64_FABRIC("dpu-scatter-64-fabric", 64, "entries/s"),
    IDLE_LINKS_FABRIC("idle-links-fabric", 64, "% of a core"),
    MEMORY_FABRIC("memory-fabric", 64, "KiB"),
    // History and scale.
    REPLAY("replay", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 1)),
    BLAME("blame", 64, "ms", new Goal(Contender.READ, 3)),
    SCALE_REPLAY("scale-replay", 64, "requests/s", Goal.none(Contender.RDMO_TENTH)),
    SCALE_BLAME("scale-blame", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_REQUESTS("scale-requests", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_ENDPOINTS("scale-endpoints", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_POINTERS("scale-pointers", 64, "ms", Goal.none(Contender.RDMO_TENTH));

    /** With 256 MiB of memory that is 2 GiB, so the history is full and expiring before the clock counts. */
    static final int STREAM_WARM_UPS = 2;

    /**
     * For a rate, rdmo's must be at least {@code ratio} times the peer's; for a time, at most.
     *
     * @param aim a harder ratio to tune towards, or else the same
     */
    record Goal(Contender peer, double ratio, double aim) {
        /** The default of a remote endpoint, beside a stream that pipelines. */
        static final Goal WAITING = none(Contender.RDMO_WAITING);

        Goal(Contender peer, double ratio) {
            this(peer, ratio, ratio);
        }

        /** The peer is only there to compare with. */
        static Goal none(Contender peer) {
            return new Goal(peer, 0);
        }
    }

    final String label;
    final int recordBytes;
    final String unit;

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    final List<Goal> goals;

    Case(String label, int recordBytes, String unit, Goal... goals) {
        this.label = label;
        this.recordBytes = recordBytes;
        this.unit = unit;
        this.goals = List.of(goals);
    }

    static List<Case> mainCases() {
        return List.copyOf(EnumSet.range(APPEND_64_SINGLE, APPEND_64_SPREAD));
    }

    /** Whether a round is {@link Laps#OF_A_STREAM} laps that nothing interrupts. */
    boolean isStream() {
        return switch (this) {
            case APPEND_64_SYNC_WAITING, NET_APPEND_64_SHARED, ENDPOINTS_64, ENDPOINTS_64_NEW, REPLAY, SCALE_REPLAY ->
                false;
            case RING_64_READERS -> true;
            default -> isRate() && !isResp();
        };
    }

    /** The memory that this case writes to. A slow case has less than is asked for, which shortens its rounds. */
    long memoryBytes(int askedMebibytes) {
        int divisor = switch (this) {
            case NET_APPEND_1M_TLS, NET_APPEND_64_TLS, DPU_APPEND_1M, NET_ROUNDTRIP -> 2;
            case NET_APPEND_1M_FABRIC, DPU_APPEND_1M_FABRIC, NET_ROUNDTRIP_FABRIC, DPU_APPEND_64_FABRIC -> 2;
            case RING_64_REMOTE -> 4;
            case RESP_PUSH_PIPELINED -> 8;
            case NET_APPEND_64_SHARED, RESP_PYTHON, RESP_PUSH_SYNC -> 16;
            case RESP_PUSH -> 64;
            case DPU_APPEND_64_SPREAD_FABRIC, DPU_SCATTER_64_FABRIC -> 32;
            default -> 1;
        };
        return (long) Math.max(1, askedMebibytes / divisor) << 20;
    }

    Latencies.Pace pace() {
        return switch (this) {
            case ROUNDTRIP_STEADY -> Latencies.Pace.FROM_WHEN_DUE;
            case STALLS -> Latencies.Pace.STREAM;
            default -> Latencies.Pace.BACK_TO_BACK;
        };
    }

    /** How many a round sends if it waits for the disk, for a region of that size. */
    int awaitedRecords(long bytes) {
        return Math.toIntExact(bytes / 16 / recordBytes);
    }

    boolean isSync() {
        return this == APPEND_64_SYNC_WAITING || this == RESP_PUSH_SYNC;
    }

    boolean isResp() {
        return label.startsWith("resp-");
    }

    /** What carries the traffic, if the case has any. */
    Route route() {
        if (label.endsWith("-fabric")) {
            return Route.FABRIC;
        }
        return label.endsWith("-tls") ? Route.TLS : Route.SOCKET;
    }

    /** Whether the initiator reaches the worker over the network. */
    boolean isRemote() {
        return label.startsWith("net-") || isOffloaded();
    }

    /** Whether the worker reaches the memory that way too. */
    boolean isOffloaded() {
        return label.startsWith("dpu-");
    }

    boolean isIdle() {
        return unit.startsWith("%");
    }

    boolean isMemory() {
        return this == MEMORY || this == MEMORY_FABRIC;
    }

    /** A stream takes none once its history is full, and a remote case that waits writes too little to matter. */
    boolean takesNewPages(int round) {
        return isStream() ? round < warmUpRounds() : !isRemote();
    }

    /** On two cores, the compiler takes six short rounds or two long ones to stop competing with the parties. */
    int warmUpRounds() {
        if (isIdle() || isMemory()) {
            return 0;
        }
        return isStream() || pace() != Latencies.Pace.BACK_TO_BACK ? STREAM_WARM_UPS : 6;
    }

    boolean isRate() {
        return unit.endsWith("/s");
    }

    @Override
    public String toString() {
        return label;
    }
}
