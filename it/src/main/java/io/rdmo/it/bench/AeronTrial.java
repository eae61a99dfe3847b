package io.rdmo.it.bench;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Publication;
import io.aeron.logbuffer.BufferClaim;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Aeron doing rdmo's job over IPC: this process claims a message for each record in an exclusive publication, and an
 * {@link AeronSubscriber} copies each into memory. With the archive, a round also waits until all is recorded.
 */
final class AeronTrial implements Trial {
    /** Agrona needs the first. The rest are among those of Aeron's own throughput samples. */
    static final List<String> FLAGS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "-Dagrona.disable.bounds.checks=true",
            "-Daeron.term.buffer.sparse.file=false",
            "-Daeron.ipc.mtu.length=8k");

    static final int STREAM = 1001;
    private static final int STEP = 1024;

    private final int recordBytes;
    private final int count;
    private final MemorySegment memory;
    private final Child subscriber;
    private final Aeron aeron;
    private final ExclusivePublication publication;
    private final @Nullable AeronRecording recording;
    private final BufferClaim claim = new BufferClaim();

    AeronTrial(Path directory, int recordBytes, int count, boolean recorded) throws IOException {
        this.recordBytes = recordBytes;
        this.count = count;
        long bytes = (long) count * recordBytes;
        memory = MappedFile.map(directory.resolve("memory"), bytes, Arena.global());
        String driver = CommonContext.generateRandomDirName();
        subscriber = new Child(AeronSubscriber.class, List.of(), directory, bytes, driver, recorded);
        aeron = connect(driver);
        publication = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, STREAM);
        await("the subscriber", publication::isConnected);
        recording = recorded ? new AeronRecording(aeron, publication) : null;
    }

    static Aeron connect(String driver) {
        return Aeron.connect(new Aeron.Context().aeronDirectoryName(driver).preTouchMappedMemory(true));
    }

    /** The driver and the archive need a share of the two cores, so every wait yields. */
    static void await(String what, BooleanSupplier condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > Load.PATIENCE.toNanos()) {
                throw new IOException("Aeron gave up waiting for " + what);
            }
            YieldingIdleStrategy.INSTANCE.idle();
        }
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(recordBytes, number);
        UnsafeBuffer pool = new UnsafeBuffer(payloads.pool);
        memory.fill((byte) 0);
        if (recording != null) {
            recording.start();
        }
        subscriber.begin(number);
        long start = System.nanoTime();
        for (int first = 0; first < count; first += STEP) {
            publish(payloads, pool, first, Math.min(count, first + STEP));
        }
        subscriber.answer();
        if (recording != null) {
            recording.catchUp();
        }
        double rate = Trial.rate(count, start);
        payloads.checkInOrder(count, memory);
        if (recording != null) {
            recording.checkAndDelete(count, payloads);
        }
        return Map.of(MAIN, rate);
    }

    private void publish(Payloads payloads, UnsafeBuffer pool, int first, int end) throws IOException {
        for (int record = first; record < end; record++) {
            for (long result;
                    (result = publication.tryClaim(recordBytes, claim)) < 0;
                    YieldingIdleStrategy.INSTANCE.idle()) {
                if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
                    throw new IOException("Aeron cannot publish: " + Publication.errorString(result));
                }
            }
            claim.putBytes(pool, payloads.start(record), recordBytes).commit();
        }
    }

    @Override
    public void close() throws IOException {
        try (subscriber;
                aeron) {
            if (recording != null) {
                recording.close();
            }
        }
    }
}
