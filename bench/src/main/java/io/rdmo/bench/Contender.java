package io.rdmo.bench;

import java.io.File;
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
    /** A remote stream that does not pipeline, so each commit waits to be queued. */
    RDMO_WAITING("rdmo-waiting"),
    /** One thread where the case has many. */
    RDMO_ONE_THREAD("rdmo-one-thread"),
    RDMO_NO_HISTORY("rdmo-no-history"),
    /** Without a start-up cache. */
    RDMO_NO_CACHE("rdmo-no-cache"),
    /** A tenth of what the case scales. */
    RDMO_TENTH("rdmo-tenth"),
    REDIS("redis"),
    REDIS_NO_LOG("redis-no-log"),
    REDIS_INCRBY("redis-incrby"),
    REDIS_XREADGROUP("redis-xreadgroup"),
    REDIS_XADD("redis-xadd"),
    /** A Java socket alone. */
    SOCKET("socket"),
    SOCKET_TLS("socket-tls"),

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
            case REDIS, REDIS_NO_LOG, REDIS_INCRBY, REDIS_XREADGROUP ->
                Programs.missing("redis-server", "redis-server");
            case REDIS_XADD -> REDIS.missing().or(() -> Programs.missing("redis-benchmark", "redis-tools"));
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
}
