package io.rdmo.internal.exposed;

import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.MemoryKey;
import io.rdmo.internal.link.Rma;
import io.rdmo.internal.protocol.MemoryFrames;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Reaches remote memory over libfabric: payloads and fetches by RMA, and the rest with {@link MemoryFrames}. */
final class RmaAccess extends MemoryAccess {
    private final Rma rma;

    RmaAccess(Link link, MemoryKey memory) {
        super(link);
        rma = link.reach(memory, () -> await(Link.QUIET_TICK_NANOS));
    }

    @Override
    void write(long offset, MemorySegment source, long sourceOffset, long length) throws IOException {
        rma.write(offset, source, sourceOffset, length);
    }

    @Override
    void releaseSources() throws IOException {
        rma.releaseSources();
    }

    /** Where RMA could tear a word, the host's thread, which must run anyway, stores it. */
    @Override
    void publish(Transfers.Pairs words) throws IOException {
        if (!rma.writesWordsWhole()) {
            super.publish(words);
            return;
        }
        for (int i = 0; i < words.size; i++) {
            rma.writeWord(words.first[i], words.second[i]);
        }
        finish();
        link.begin(MemoryFrames.WAKE, 0, 0);
        link.transmit();
    }

    @Override
    void readWords(long[] offsets, long[] values, int count) throws IOException {
        rma.readWords(offsets, values, count);
    }

    @Override
    void read(long offset, MemorySegment destination) throws IOException {
        rma.read(offset, destination);
    }

    @Override
    void finish() throws IOException {
        rma.finish();
        super.finish();
    }

    @Override
    long operations() {
        return super.operations() + rma.operations();
    }
}
