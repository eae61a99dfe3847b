package io.rdmo.bench;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.codecs.SourceLocation;
import io.aeron.archive.status.RecordingPos;
import io.aeron.logbuffer.FragmentHandler;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.status.CountersReader;

/** Has Aeron's archive record one round of a publication after another. */
final class AeronRecording implements AutoCloseable {
    private static final String CONTROL = CommonContext.IPC_CHANNEL + "?term-length=64k";

    private final Publication publication;
    private final CountersReader counters;
    private final AeronArchive archive;
    private long subscription;
    private long startPosition;
    private int counter;
    private int replayed;
    private int right;

    AeronRecording(Aeron aeron, Publication publication) {
        this.publication = publication;
        counters = aeron.countersReader();
        archive = AeronArchive.connect(new AeronArchive.Context()
                .aeron(aeron)
                .controlRequestChannel(CONTROL)
                .controlResponseChannel(CONTROL));
    }

    void start() throws IOException {
        startPosition = publication.position();
        subscription = archive.startRecording(CommonContext.IPC_CHANNEL, AeronTrial.STREAM, SourceLocation.LOCAL);
        AeronTrial.await("the recording to start", () -> findCounter() != CountersReader.NULL_COUNTER_ID);
        counter = findCounter();
    }

    private int findCounter() {
        return RecordingPos.findCounterIdBySession(counters, publication.sessionId(), archive.archiveId());
    }

    void catchUp() throws IOException {
        AeronTrial.await("the recording", () -> counters.getCounterValue(counter) >= publication.position());
    }

    /** Throws unless a replay gives just those records. */
    void checkAndDelete(int count, Payloads payloads) throws IOException {
        long recording = RecordingPos.getRecordingId(counters, counter);
        archive.stopRecording(subscription);
        AeronTrial.await("the recording to stop", () -> findCounter() == CountersReader.NULL_COUNTER_ID);
        byte[] bytes = new byte[payloads.size];
        MemorySegment record = MemorySegment.ofArray(bytes);
        replayed = 0;
        right = 0;
        FragmentHandler check = (buffer, offset, _, _) -> {
            buffer.getBytes(offset, bytes);
            // Aeron catches what a handler throws.
            payloads.check(replayed++, record, 0);
            right++;
        };
        try (Subscription replay = archive.replay(
                recording,
                startPosition,
                publication.position() - startPosition,
                CommonContext.IPC_CHANNEL,
                AeronTrial.STREAM + 1)) {
            AeronTrial.await("the replay", () -> replay.poll(check, count) == 0 && replayed >= count);
        }
        if (right != count) {
            throw new IllegalStateException("the recording has " + right + " of " + count + " records");
        }
        archive.purgeRecording(recording);
    }

    @Override
    public void close() {
        archive.close();
    }
}
