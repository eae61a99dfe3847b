package io.rdmo.internal.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingChunk.Gap;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class ChunkCursorTest {
    @Test
    void aGapThatComesAgainOnANewConnectionIsToldOnce() throws IOException {
        Queue<RingChunk> chunks = new ArrayDeque<>(List.of(new Gap(0, 64), new Gap(0, 64), new Gap(0, 192)));
        List<Gap> told = new ArrayList<>();
        try (RingFeed watcher = new ChunkCursor("events", (from, to) -> told.add(new Gap(from, to))) {
            @Override
            protected RingChunk nextChunk() {
                return chunks.poll();
            }

            @Override
            public boolean next() throws IOException {
                return advance();
            }

            @Override
            public boolean next(long timeoutNanos) throws IOException {
                return advance();
            }

            @Override
            public void release(long upTo) {}

            @Override
            public void close() {}
        }) {
            assertThat(watcher.next()).isFalse();
        }

        assertThat(told).containsExactly(new Gap(0, 64), new Gap(64, 192));
    }
}
