package io.rdmo.bench;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.monitor.HttpSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Chooses the requests of a case that {@link RdmoTrial} runs. */
record Loads(Case measured, Path directory, Target target, Region words, Region data, Laps laps) {
    private static final int REMOTE_THREADS = 64;

    static long wordBytes(Case measured, Laps laps) {
        boolean hasWordForEachRecord = measured == Case.SCATTER_64_GUARDED || measured == Case.SCATTER_64_CONDITIONAL;
        return (long) Long.BYTES * (hasWordForEachRecord ? laps.records() : laps.count() * SpreadAppends.POINTERS);
    }

    static long dataBytes(Case measured, Laps laps) {
        return (long) measured.recordBytes * (measured == Case.APPEND_64_SHARED ? laps.total() : laps.records());
    }

    Load onOneHost(@Nullable HttpSettings http) throws IOException {
        Latencies.Pace pace = measured.pace();
        return switch (measured) {
            case APPEND_64_SINGLE, APPEND_8_SINGLE, APPEND_1K_SINGLE, APPEND_64K, APPEND_64_KEPT ->
                new Appends(words, data, laps, Calls.SINGLE);
            case APPEND_64_SHARED -> new SharedAppends(tail(), Senders.THREADS, laps.total());
            case APPEND_64_SYNC_WAITING ->
                new Appends(words, data, Laps.one(measured.awaitedRecords(data.size())), Calls.AWAITED);
            case APPEND_64_SPREAD -> new SpreadAppends(words, data, laps, Calls.SINGLE);
            case APPEND_64_METRICS ->
                new Scraped(batches(), Objects.requireNonNull(http).address(), data.size());
            case SCATTER_64 -> new Scatters(data, null, laps, Calls.SINGLE);
            case SCATTER_64_GUARDED -> new Scatters(data, words, laps, Calls.SINGLE);
            case SCATTER_64_CONDITIONAL -> new Scatters(data, null, words, laps, Calls.SINGLE);
            case ADD_HOT -> new Adds(words, laps);
            case ADD_RESULTS -> new FetchedAdds(words, laps);
            case ADD_ROUNDTRIP -> new Tickets(words, pace.count(data.size()), new Latencies(pace));
            case RING_64 -> new Pushes(ring(), laps, ReaderProcess.start(directory, laps.total()));
            case ROUNDTRIP, ROUNDTRIP_STEADY -> new Roundtrips(tail(), pace.count(data.size()), new Latencies(pace));
            case STALLS -> new TimedAppends(tail(), pace.count(data.size()), new Latencies(pace));
            default -> batches();
        };
    }

    /** @param way the initiator's connection to the worker, which listens at that address */
    Load overNetwork(Contender system, Rdmo way, String address) throws IOException {
        return switch (measured) {
            case NET_APPEND_1M, NET_APPEND_1M_TLS, NET_APPEND_1M_FABRIC, DPU_APPEND_1M, DPU_APPEND_1M_FABRIC ->
                new LargeAppends(way, words, data, laps);
            case NET_ROUNDTRIP, NET_ROUNDTRIP_FABRIC ->
                new Roundtrips(tail(), Roundtrips.overNetwork(data.size()), new Latencies(measured.pace()));
            case NET_APPEND_64_SHARED ->
                system == Contender.RDMO_ONE_THREAD
                        ? new SharedAppends(tail(), 1, laps.records() / 16)
                        : new SharedAppends(tail(), REMOTE_THREADS, laps.records() / 4);
            case RING_64_REMOTE ->
                new Pushes(ring(), laps, ReaderProcess.startRemote(directory, laps.total(), address));
            case DPU_APPEND_64_SPREAD_FABRIC -> new SpreadAppends(words, data, laps, Calls.BATCHED);
            case DPU_SCATTER_64_FABRIC -> new Scatters(data, null, laps, Calls.BATCHED);
            default -> batches();
        };
    }

    private Appends batches() {
        return new Appends(words, data, laps, Calls.BATCHED);
    }

    private Pointer tail() {
        return words.pointer(0, data);
    }

    private Region ring() {
        return target.createRing(ReaderProcess.RING, Pushes.RING_BYTES);
    }
}
