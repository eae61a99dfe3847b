package io.rdmo.bench;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.Publication;
import io.aeron.logbuffer.BufferClaim;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Aeron doing rdmo's job over IPC: this process claims space in a publication and fills it in place, and an {@link
 * AeronSubscriber} copies each message into memory.
 */
final class AeronTrial implements Trial {
    enum Mode {
        /** A claim for each record, in an exclusive publication. */
        SINGLE,

        /** A claim for each {@link #CLAIM_BYTES} of records. */
        BATCHED,

        /** A claim for each record, from each thread of {@link Senders}, in one concurrent publication. */
        CONCURRENT,

        /** As {@link #SINGLE}, and a round also waits until the archive has recorded all of it. */
        RECORDED
    }

    /** Agrona needs the first. The MTU must hold a whole claim. The rest are those of Aeron's own throughput samples. */
    static final List<String> FLAGS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "-Daeron.ipc.mtu.length=40k",
            "-Dagrona.disable.bounds.checks=true",
            "-Daeron.term.buffer.sparse.file=false");

    static final int STREAM = 1001;
    private static final int CLAIM_BYTES = 32 << 10;

    private final Mode mode;
    private final int recordBytes;
    private final Laps laps;
    private final MemorySegment memory;
    private final Child subscriber;
    private final Aeron aeron;
    private final Publication publication;
    private final @Nullable AeronRecording recording;

    AeronTrial(Path directory, Mode mode, int recordBytes, long bytes) throws IOException {
        this.mode = mode;
        this.recordBytes = recordBytes;
        Laps stream = Laps.over(bytes, recordBytes);
        laps = mode == Mode.CONCURRENT ? Laps.one(stream.total()) : stream;
        memory = MappedFile.touched(directory.resolve("memory"), (long) laps.records() * recordBytes);
        String driver = CommonContext.generateRandomDirName();
        subscriber = new Child(
                AeronSubscriber.class,
                List.of(),
                directory,
                memory.byteSize(),
                laps.count(),
                driver,
                mode == Mode.RECORDED);
        aeron = connect(driver);
        publication = mode == Mode.CONCURRENT
                ? aeron.addPublication(CommonContext.IPC_CHANNEL, STREAM)
                : aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, STREAM);
        await("the subscriber", publication::isConnected);
        recording = mode == Mode.RECORDED ? new AeronRecording(aeron, publication) : null;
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
        Senders senders = mode == Mode.CONCURRENT ? new Senders(Senders.THREADS, laps.total(), payloads) : null;
        if (recording != null) {
            recording.start();
        }
        subscriber.begin(number);
        long start = System.nanoTime();
        if (senders != null) {
            senders.run(this::publisher);
        } else {
            laps.inStretches(Calls.SINGLE.recordsAtATime(recordBytes), publisher(payloads));
        }
        subscriber.answer();
        if (recording != null) {
            recording.catchUp();
        }
        double rate = Trial.rate(laps.total(), start);
        if (senders != null) {
            senders.check(memory);
        } else {
            laps.check(payloads, memory);
        }
        if (recording != null) {
            recording.checkAndDelete(laps.total(), payloads);
        }
        return Map.of(MAIN, rate);
    }

    private Laps.Stretch publisher(Payloads payloads) {
        UnsafeBuffer pool = new UnsafeBuffer(payloads.pool);
        BufferClaim claim = new BufferClaim();
        if (mode != Mode.BATCHED) {
            return (_, first, end) -> {
                for (int record = first; record < end; record++) {
                    claim(recordBytes, claim);
                    claim.putBytes(pool, payloads.start(record), recordBytes).commit();
                }
            };
        }
        int perClaim = CLAIM_BYTES / recordBytes;
        return (_, first, end) -> {
            for (int record = first; record < end; record += perClaim) {
                pack(payloads, record, Math.min(perClaim, end - record), claim);
            }
        };
    }

    private void pack(Payloads payloads, int first, int count, BufferClaim claim) {
        claim(count * recordBytes, claim);
        MutableDirectBuffer message = claim.buffer();
        for (int i = 0; i < count; i++) {
            message.putBytes(claim.offset() + i * recordBytes, payloads.pool, payloads.start(first + i), recordBytes);
        }
        claim.commit();
    }

    private void claim(int bytes, BufferClaim claim) {
        for (long result; (result = publication.tryClaim(bytes, claim)) < 0; YieldingIdleStrategy.INSTANCE.idle()) {
            if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
                throw new IllegalStateException("Aeron cannot publish: " + Publication.errorString(result));
            }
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
