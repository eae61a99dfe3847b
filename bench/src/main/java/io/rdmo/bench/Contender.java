package io.rdmo.bench;

import static java.nio.file.StandardOpenOption.READ;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A system that is measured. */
enum Contender {
    RDMO("rdmo"),
    /** rdmo's plain cases, as the yardsticks of others. */
    RDMO_APPEND_64("rdmo-append-64"),
    RDMO_APPEND_64_SINGLE("rdmo-append-64-single"),
    RDMO_APPEND_8_SINGLE("rdmo-append-8-single"),
    RDMO_SCATTER_64("rdmo-scatter-64"),
    /** The load of {@code ring-64}, whose ring has no named readers. */
    RDMO_ONE_READER("rdmo-one-reader"),
    RDMO_ROUNDTRIP("rdmo-roundtrip"),
    RDMO_ADD_HOT("rdmo-add-hot"),
    RDMO_NO_HISTORY("rdmo-no-history"),
    /** Without a start-up cache. */
    RDMO_NO_CACHE("rdmo-no-cache"),
    /** A tenth of what the case scales. */
    RDMO_TENTH("rdmo-tenth"),
    REDIS("redis"),
    REDIS_INCRBY("redis-incrby"),

    /** libfabric alone. */
    FABRIC("fabric"),
    AERON("aeron"),
    AERON_BATCHED("aeron-batched"),
    AERON_CONCURRENT("aeron-concurrent"),
    AERON_ARCHIVE("aeron-archive"),
    CHRONICLE("chronicle"),

    /** Reading the files of a history. */
    READ("read"),
    /** Two processes that only pass a record and a counter. */
    PING_PONG("ping-pong"),
    /** One copy into touched memory. */
    COPY("copy");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    /** What to install, if this needs a program that is missing. */
    Optional<String> missing() {
        return switch (this) {
            case REDIS, REDIS_INCRBY -> Programs.missing("redis-server", "redis-server");
            case AERON, AERON_BATCHED, AERON_CONCURRENT, AERON_ARCHIVE ->
                new File("/dev/shm").getUsableSpace() < 1 << 30
                        ? Optional.of("it needs 1 GiB free in /dev/shm")
                        : Optional.empty();
            default -> Optional.empty();
        };
    }

    /** What its JVMs need beyond the flags of {@code ./rdmo}. */
    List<String> flags() {
        return label.startsWith(AERON.label) ? AeronTrial.FLAGS : List.of();
    }

    boolean isRdmo() {
        return label.startsWith(RDMO.label);
    }

    /** Sets the system up in this process, with that many bytes of memory to write to. */
    Trial open(Case measured, Path directory, long bytes) throws IOException, InterruptedException {
        int records = Math.toIntExact(bytes / measured.recordBytes);
        return switch (this) {
            case RDMO ->
                switch (measured) {
                    case IDLE -> new IdleTrial(directory);
                    case IDLE_READER -> new IdleReaderTrial(directory);
                    case RING_64_READERS -> new RingReadersTrial(directory, bytes, 4);
                    case IDLE_LINKS -> new IdleLinksTrial(directory);
                    case MEMORY -> new MemoryTrial(directory, Math.clamp(bytes >> 20, 8, 256));
                    case DPU_SCATTER_64, DPU_APPEND_64_SPREAD -> new RdmoTrial(measured, directory, part(bytes, 16));
                    case ENDPOINTS_64 -> new EndpointsTrial(directory, bytes, false);
                    case ENDPOINTS_64_NEW -> new EndpointsTrial(directory, bytes, true);
                    case RECOVERY -> new RecoveryTrial(directory, 4 * bytes);
                    case REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, bytes);
                    case SCALE_REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, 4 * bytes);
                    case BLAME, SCALE_BLAME -> new HistoryTrial(directory, HistoryTrial.Job.BLAME, 4 * bytes);
                    case STARTUP -> new StartupTrial(directory, true);
                    case SCALE_REQUESTS -> new ScaleTrial(directory, records, 1, 1);
                    case SCALE_ENDPOINTS -> new ScaleTrial(directory, records / 10, 10, 1);
                    case SCALE_POINTERS -> new ScaleTrial(directory, records / 10, 1, 10);
                    default -> new RdmoTrial(measured, directory, bytes);
                };
            case RDMO_ONE_READER -> new RingReadersTrial(directory, bytes, 0);
            case RDMO_NO_HISTORY -> new RecoveryTrial(directory, 0);
            case RDMO_TENTH ->
                switch (measured) {
                    case SCALE_REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, 4 * bytes / 10);
                    case SCALE_BLAME -> new HistoryTrial(directory, HistoryTrial.Job.BLAME, 4 * bytes / 10);
                    default -> new ScaleTrial(directory, records / 10, 1, 1);
                };
            case READ -> new HistoryTrial(directory, HistoryTrial.Job.READ, 4 * bytes);
            case RDMO_NO_CACHE -> new StartupTrial(directory, false);
            case REDIS -> new RedisTrial(directory, measured.recordBytes, measured.awaitedRecords(bytes));
            case REDIS_INCRBY -> new RedisAddsTrial(directory, records / 32);
            case RDMO_ROUNDTRIP -> new RdmoTrial(Case.ROUNDTRIP, directory, bytes);
            case RDMO_ADD_HOT -> new RdmoTrial(Case.ADD_HOT, directory, bytes);
            case FABRIC -> new FabricTrial(measured, directory, bytes);
            case RDMO_APPEND_64 -> new RdmoTrial(Case.APPEND_64, directory, bytes);
            case RDMO_APPEND_64_SINGLE -> new RdmoTrial(Case.APPEND_64_SINGLE, directory, bytes);
            case RDMO_APPEND_8_SINGLE -> new RdmoTrial(Case.APPEND_8_SINGLE, directory, bytes);
            case RDMO_SCATTER_64 -> new RdmoTrial(Case.SCATTER_64, directory, bytes);
            case AERON -> new AeronTrial(directory, AeronTrial.Mode.SINGLE, measured.recordBytes, bytes);
            case AERON_BATCHED -> new AeronTrial(directory, AeronTrial.Mode.BATCHED, measured.recordBytes, bytes);
            case AERON_CONCURRENT -> new AeronTrial(directory, AeronTrial.Mode.CONCURRENT, measured.recordBytes, bytes);
            case AERON_ARCHIVE -> new AeronTrial(directory, AeronTrial.Mode.RECORDED, measured.recordBytes, bytes);
            case COPY -> new CopyTrial(directory, measured.recordBytes, bytes);
            case PING_PONG -> new PingPongTrial(directory, measured.pace(), bytes);
            case CHRONICLE -> new ChronicleTrial(directory, measured, bytes);
        };
    }

    /** A round of a slow case is shorter. */
    private static long part(long bytes, int divisor) {
        return Math.max(bytes / divisor, 1 << 20);
    }
}
