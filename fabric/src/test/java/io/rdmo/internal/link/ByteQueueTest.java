package io.rdmo.internal.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ByteQueueTest {
    private static final int MOST_HELD = 4096;

    @Test
    void bytesLeaveAsTheyCameAndItsMemoryFollowsWhatItHolds() {
        Random random = new Random(1);
        byte[] all = new byte[1 << 20];
        random.nextBytes(all);
        ByteQueue queue = new ByteQueue();
        int added = 0;
        int removed = 0;
        while (added + MOST_HELD < all.length) {
            int length = random.nextInt(MOST_HELD - queue.size() + 1);
            queue.add(MemorySegment.ofArray(all), added, length);
            int takenBack = random.nextInt(length / 4 + 1);
            queue.retract(takenBack);
            added += length - takenBack;
            assertThat(queue.bytes().asSlice(queue.start(), queue.size()).toArray(JAVA_BYTE))
                    .isEqualTo(Arrays.copyOfRange(all, removed, added));
            // It seldom runs empty, which would start it afresh.
            int leaving = random.nextInt(queue.size() + 1);
            queue.remove(leaving);
            removed += leaving;
        }
        assertThat(queue.bytes().byteSize()).isLessThanOrEqualTo(4 * MOST_HELD);
    }
}
