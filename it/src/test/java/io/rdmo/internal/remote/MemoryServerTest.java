package io.rdmo.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.protocol.MemoryFrames;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryServerTest {
    @Test
    void aFetchIsAnsweredUpToItsLimitAndRefusedOneWordBeyond(@TempDir Path scratch) throws IOException {
        MemoryFrameFuzz host = new MemoryFrameFuzz(scratch);
        int limit = MemoryFrames.MAX_PART_BYTES / Long.BYTES;

        assertThat(host.run(fetch(limit))).isEqualTo("ended");
        assertThat(host.run(fetch(limit + 1))).isEqualTo("refused");
    }

    /** Every offset is that of a word of the region, so only the frame's length can be wrong. */
    private static byte[] fetch(int words) {
        return MemoryFrameFuzz.join(0, MemoryFrameFuzz.frame(MemoryFrames.FETCH, 0, new long[words]));
    }
}
