package io.rdmo.bench;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.ArchivingMediaDriver;
import io.aeron.archive.client.AeronArchive;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;

/**
 * The other process of an {@link AeronTrial}. It copies each message into memory, lap after lap. It
 * also runs the media driver and any archive, each on one shared thread, which is Aeron's mode for few cores.
 */
final class AeronSubscriber implements Trial, FragmentHandler {
    private static final int FRAGMENTS_PER_POLL = 256;

    private final AutoCloseable driver;
    private final Aeron aeron;
    private final Subscription subscription;
    private final UnsafeBuffer memory;
    private final int laps;
    private int lap;
    private int offset;

    private AeronSubscriber(Path directory, long bytes, int laps, String driverDirectory, boolean recorded)
            throws IOException {
        this.laps = laps;
        memory = new UnsafeBuffer(
                MappedFile.touched(directory.resolve("memory"), bytes).address(), Math.toIntExact(bytes));
        MediaDriver.Context settings = new MediaDriver.Context()
                .aeronDirectoryName(driverDirectory)
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.SHARED);
        driver = recorded ? ArchivingMediaDriver.launch(settings, archive(directory)) : MediaDriver.launch(settings);
        aeron = AeronTrial.connect(driverDirectory);
        subscription = aeron.addSubscription(CommonContext.IPC_CHANNEL, AeronTrial.STREAM);
    }

    /** Like rdmo by default, it forces nothing. Unlike rdmo, it has no checksum. It must name a channel it never opens. */
    private static Archive.Context archive(Path directory) {
        return new Archive.Context()
                .archiveDir(directory.resolve("archive").toFile())
                .threadingMode(ArchiveThreadingMode.SHARED)
                .fileSyncLevel(0)
                .controlChannelEnabled(false)
                .archiveClientContext(new AeronArchive.Context().controlResponseChannel(CommonContext.IPC_CHANNEL))
                .recordingEventsEnabled(false)
                .replicationChannel("aeron:udp?endpoint=" + Programs.LOOPBACK + ":0");
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Child.serve(new AeronSubscriber(
                Path.of(arguments[0]),
                Long.parseLong(arguments[1]),
                Integer.parseInt(arguments[2]),
                arguments[3],
                Boolean.parseBoolean(arguments[4])));
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        AeronTrial.await("the publisher", subscription::isConnected);
        Image image = subscription.imageAtIndex(0);
        for (lap = 0; lap < laps; ) {
            poll(image);
        }
        return Map.of();
    }

    private void poll(Image image) throws IOException {
        if (image.poll(this, FRAGMENTS_PER_POLL) == 0) {
            if (image.isClosed()) {
                throw new IOException("the publisher has gone");
            }
            YieldingIdleStrategy.INSTANCE.idle();
        }
    }

    @Override
    public void onFragment(DirectBuffer buffer, int start, int length, Header header) {
        memory.putBytes(offset, buffer, start, length);
        offset += length;
        if (offset == memory.capacity()) {
            offset = 0;
            lap++;
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(aeron, driver);
    }
}
