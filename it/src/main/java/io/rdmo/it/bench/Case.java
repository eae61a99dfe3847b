package io.rdmo.it.bench;

import java.util.List;

/** What is measured, and what rdmo must reach beside each peer. */
enum Case {
    APPEND_64("append-64", 64, "requests/s", new Goal(Contender.UCX, 2), new Goal(Contender.LIMIT, 0.6)),
    APPEND_8("append-8", 8, "requests/s", new Goal(Contender.UCX, 4)),
    APPEND_64K("append-64k", 64 << 10, "requests/s", new Goal(Contender.LIMIT, 0.7)),
    APPEND_64_SINGLE("append-64-single", 64, "requests/s", new Goal(Contender.CHRONICLE, 0.7)),
    APPEND_64_SPREAD("append-64-spread", 64, "requests/s", new Goal(Contender.RDMO_APPEND_64, 0.5)),
    SCATTER_64("scatter-64", 64, "entries/s", new Goal(Contender.UCX, 2)),
    ROUNDTRIP("roundtrip", 64, "ns", new Goal(Contender.CHRONICLE, 2)),
    IDLE("idle", 64, "% of a core");

    /** For a rate, rdmo's must be at least that many times the peer's; for a time, at most. */
    record Goal(Contender peer, double ratio) {}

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

    boolean isRate() {
        return unit.endsWith("/s");
    }

    @Override
    public String toString() {
        return label;
    }
}
