package io.rdmo.it.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** A system that is measured. */
enum Contender {
    RDMO("rdmo"),
    /** rdmo's plain cases, as the yardsticks of others. */
    RDMO_APPEND_64("rdmo-append-64"),
    RDMO_APPEND_8("rdmo-append-8"),
    RDMO_SCATTER_64("rdmo-scatter-64"),
    RDMO_NO_HISTORY("rdmo-no-history"),
    /** A tenth of what the case scales. */
    RDMO_TENTH("rdmo-tenth"),
    REDIS("redis"),
    UCX("ucx"),
    CHRONICLE("chronicle"),
    CHRONICLE_UNREAD("chronicle-unread"),
    LIMIT("limit");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    /** What to install, if this needs a program that is missing. */
    Optional<String> missing() {
        return switch (this) {
            case UCX -> Programs.missing("ucx_perftest", "ucx-utils");
            case REDIS -> Programs.missing("redis-server", "redis-server");
            default -> Optional.empty();
        };
    }

    /** Whether it has a compiler that needs rounds to warm up in. */
    boolean isJava() {
        return this != UCX && this != REDIS;
    }

    /** Sets the system up in this process, to write that many bytes of payload a round. */
    Trial open(Case measured, Path directory, long bytes) throws IOException {
        int records = Math.toIntExact(bytes / measured.recordBytes);
        return switch (this) {
            case RDMO ->
                switch (measured) {
                    case IDLE -> new IdleTrial(directory);
                    case IDLE_READER -> new IdleReaderTrial(directory);
                    case RECOVERY -> new RecoveryTrial(directory, 4 * bytes);
                    case SCALE_REQUESTS -> new ScaleTrial(directory, records, 1, 1);
                    case SCALE_ENDPOINTS -> new ScaleTrial(directory, records / 10, 10, 1);
                    case SCALE_POINTERS -> new ScaleTrial(directory, records / 10, 1, 10);
                    default -> new RdmoTrial(measured, directory, bytes);
                };
            case RDMO_NO_HISTORY -> new RecoveryTrial(directory, 0);
            case RDMO_TENTH -> new ScaleTrial(directory, records / 10, 1, 1);
            case REDIS -> new RedisTrial(directory, measured.recordBytes, records / 16);
            case RDMO_APPEND_64 -> new RdmoTrial(Case.APPEND_64, directory, bytes);
            case RDMO_APPEND_8 -> new RdmoTrial(Case.APPEND_8, directory, bytes);
            case RDMO_SCATTER_64 -> new RdmoTrial(Case.SCATTER_64, directory, bytes);
            case UCX -> new UcxTrial(measured.recordBytes, bytes);
            case LIMIT -> new LimitTrial(directory, measured.recordBytes, records);
            case CHRONICLE -> new ChronicleTrial(directory, measured, bytes);
            case CHRONICLE_UNREAD -> new ChronicleAppends(directory, measured.recordBytes, records);
        };
    }
}
