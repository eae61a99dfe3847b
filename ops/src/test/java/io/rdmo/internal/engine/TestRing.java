package io.rdmo.internal.engine;

import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import java.util.ArrayList;
import java.util.List;

/** A rig's smallest ring, and its reader. A record reads as its endpoint, a colon and its payload. */
final class TestRing {
    static final int CAPACITY = 256;
    static final int LARGEST = 120;

    final int generation;
    private final Rig rig;

    TestRing(Rig rig) {
        this.rig = rig;
        generation = rig.region(DATA + CAPACITY, RegionShape.Kind.RING);
    }

    Call push(String payload) {
        return Call.push(generation, payload);
    }

    long tail() {
        return rig.word(generation, TAIL);
    }

    /** Reads and releases up to that many records. */
    List<String> take(int most) {
        List<String> records = new ArrayList<>();
        long position = rig.word(generation, HEAD);
        while (position < tail() && records.size() < most) {
            if (rig.word(generation, DATA + position % CAPACITY) == -1) {
                position += CAPACITY - position % CAPACITY;
            }
            long offset = DATA + position % CAPACITY;
            long frame = rig.word(generation, offset);
            int length = (int) (frame & 0xFF_FFFF);
            String padded = rig.read(generation, offset + 8, Math.ceilDiv(length, 8) * 8);
            assertThat(padded.substring(length)).isEqualTo("\0".repeat(-length & 7));
            records.add((frame >>> 24) + ":" + padded.substring(0, length));
            position += 8 + padded.length();
        }
        assertThat(position).isLessThanOrEqualTo(tail());
        rig.memory().storeUnforced(generation, HEAD, Call.bytes(Call.word(position)));
        return records;
    }

    /** Runs the worker and the reader in turn, until no record comes. */
    List<String> takeAll() {
        List<String> records = new ArrayList<>();
        do {
            rig.engine().lookForRoom();
            rig.drain();
        } while (records.addAll(take(Integer.MAX_VALUE)));
        return records;
    }
}
