package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.RingReader;
import java.lang.foreign.MemorySegment;

/** Pushes numbered records to a ring. A test sets the ring and the endpoint. */
abstract class RingFixture extends Fixture {
    static final int RECORD_BYTES = 64;

    Region events;
    Endpoint out;
    private long pushed;

    void push(int count) {
        for (int i = 0; i < count; i++) {
            long[] record = new long[RECORD_BYTES / Long.BYTES - 1];
            record[0] = pushed++;
            out.push(events, MemorySegment.ofArray(record));
        }
    }

    void pushAndFlush(int count) {
        push(count);
        out.flush(PATIENCE);
    }

    static void expect(RingReader reader, long number) {
        assertThat(reader.next(PATIENCE)).isTrue();
        assertThat(reader.payload().get(JAVA_LONG, 0)).isEqualTo(number);
    }
}
