package io.rdmo.it.bench;

import java.util.List;

/** What is measured, and what rdmo must reach beside each peer. */
enum Case {
    APPEND_64(
            "append-64",
            64,
            "requests/s",
            new Goal(Contender.UCX, 3),
            new Goal(Contender.AERON, 1),
            new Goal(Contender.AERON_ARCHIVE, 1.5),
            new Goal(Contender.LIMIT, 0.6)),
    APPEND_8(
            "append-8",
            8,
            "requests/s",
            new Goal(Contender.UCX, 4),
            new Goal(Contender.AERON, 1.5),
            Goal.none(Contender.AERON_ARCHIVE)),
    APPEND_1K(
            "append-1k",
            1 << 10,
            "requests/s",
            new Goal(Contender.LIMIT, 1),
            new Goal(Contender.COPY, 0.5),
            Goal.none(Contender.AERON),
            Goal.none(Contender.AERON_ARCHIVE)),
    APPEND_64K("append-64k", 64 << 10, "requests/s", new Goal(Contender.LIMIT, 1), new Goal(Contender.COPY, 0.5)),
    APPEND_64_METRICS("append-64-metrics", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.98)),
    ENDPOINTS_64("endpoints-64", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.8)),
    ENDPOINTS_64_NEW("endpoints-64-new", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.8)),
    APPEND_64_SINGLE(
            "append-64-single",
            64,
            "requests/s",
            new Goal(Contender.CHRONICLE, 0.7),
            Goal.none(Contender.CHRONICLE_UNREAD)),
    APPEND_64_SPREAD("append-64-spread", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.5)),
    SCATTER_64("scatter-64", 64, "entries/s", new Goal(Contender.UCX, 2)),
    SCATTER_64_GUARDED("scatter-64-guarded", 64, "entries/s", new Goal(Contender.RDMO_SCATTER_64, 0.5)),
    RING_64("ring-64", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.7)),
    ADD_HOT("add-hot", 8, "requests/s", new Goal(Contender.RDMO_APPEND_8, 1)),
    ROUNDTRIP("roundtrip", 64, "ns", new Goal(Contender.CHRONICLE, 2)),
    ROUNDTRIP_STEADY("roundtrip-steady", 64, "ns", Goal.none(Contender.PING_PONG)),
    IDLE("idle", 64, "% of a core"),
    IDLE_READER("idle-reader", 64, "% of a core"),
    APPEND_64_RETENTION("append-64-retention", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.85)),
    APPEND_64_SYNC("append-64-sync", 64, "requests/s", new Goal(Contender.REDIS, 10)),
    APPEND_64_SYNC_WAITING("append-64-sync-waiting", 64, "requests/s", Goal.none(Contender.REDIS)),
    RECOVERY("recovery", 64, "ms", new Goal(Contender.RDMO_NO_HISTORY, 2)),
    STARTUP("startup", 64, "ms", new Goal(Contender.RDMO_NO_CACHE, 0.5)),
    NET_APPEND_64(
            "net-append-64", 64, "requests/s", new Goal(Contender.UCX_TCP, 50), new Goal(Contender.REDIS_NO_LOG, 8)),
    NET_APPEND_1M("net-append-1m", 1 << 20, "requests/s", Goal.none(Contender.FABRIC)),
    NET_ROUNDTRIP("net-roundtrip", 64, "ns", new Goal(Contender.FABRIC, 2)),
    DPU_APPEND_64(
            "dpu-append-64",
            64,
            "requests/s",
            new Goal(Contender.UCX_TCP, 30),
            new Goal(Contender.RDMO_UNCOMBINED, 10)),
    DPU_APPEND_64_SPREAD("dpu-append-64-spread", 64, "requests/s", Goal.none(Contender.FABRIC)),
    DPU_SCATTER_64("dpu-scatter-64", 64, "entries/s", Goal.none(Contender.FABRIC)),
    DPU_APPEND_1M("dpu-append-1m", 1 << 20, "requests/s", Goal.none(Contender.FABRIC)),
    IDLE_LINKS("idle-links", 64, "% of a core"),
    MEMORY("memory", 64, "KiB"),
    REPLAY("replay", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 1)),
    BLAME("blame", 64, "ms", new Goal(Contender.READ, 3)),
    SCALE_REPLAY("scale-replay", 64, "requests/s", Goal.none(Contender.RDMO_TENTH)),
    SCALE_BLAME("scale-blame", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_REQUESTS("scale-requests", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_ENDPOINTS("scale-endpoints", 64, "ms", Goal.none(Contender.RDMO_TENTH)),
    SCALE_POINTERS("scale-pointers", 64, "ms", Goal.none(Contender.RDMO_TENTH));

    /** For a rate, rdmo's must be at least that many times the peer's; for a time, at most. */
    record Goal(Contender peer, double ratio) {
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

    boolean isSync() {
        return this == APPEND_64_SYNC || this == APPEND_64_SYNC_WAITING;
    }

    /** Whether the initiator reaches the worker over the fabric. */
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

    /** On two cores, the compiler takes that many rounds to stop competing with an initiator and a worker. */
    int warmUpRounds() {
        return isIdle() || this == MEMORY ? 0 : this == ROUNDTRIP_STEADY ? 2 : 6;
    }

    boolean isRate() {
        return unit.endsWith("/s");
    }

    @Override
    public String toString() {
        return label;
    }
}
