package io.rdmo.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.protocol.BatchFrames;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChannelTest {
    private static final int CHANNELS = 32;

    @Test
    void endingFreesTheBatchesThatTheWorkerNeverQueued() throws IOException {
        MemorySegment batch = MemorySegment.ofArray(new byte[BatchFrames.MAX_HELD_BYTES]);
        Channels channels = new Channels();
        List<Channel> holders = new ArrayList<>();
        for (int ticket = 1; ticket <= CHANNELS; ticket++) {
            Channel channel = new Channel(channels, new BatchFrames.Open("t", 1, "e", false, "1@host", ticket, false));
            channels.add(channel);
            int place = channel.hold(BatchFrames.BATCH, BatchFrames.MAX_HELD_BYTES);
            channel.heldBytes().asSlice(place).copyFrom(batch);
            holders.add(channel);
        }
        long before = residentBytes();

        holders.forEach(channel -> channel.end("it is closed"));

        assertThat(before - residentBytes()).isGreaterThan(CHANNELS * batch.byteSize() / 2);
        assertThat(channels.isBusy()).isFalse();
        assertThat(holders).as("still reachable").allMatch(Channel::isGone);
    }

    private static long residentBytes() throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(field -> field.startsWith("RssAnon:"))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }
}
