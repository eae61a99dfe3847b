package io.rdmo.it.api;

import static io.rdmo.it.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Region;
import io.rdmo.RingReader;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RingTest extends Fixture {
    @Test
    void recordsComeOutAsTheyWentInOverManyLaps() {
        sandbox.startWorker();
        Region ring = target.createRing("events", 1024);
        try (Batch batch = out.batch()) {
            for (int i = 0; i < 5000; i++) {
                batch.push(ring, record(i));
            }
            batch.commit();
        }
        try (RingReader reader = ring.reader()) {
            for (int i = 0; i < 5000; i++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(record(i));
                assertThat(reader.endpoint()).isEqualTo(out.name());
                reader.release();
            }
        }
    }

    private static byte[] record(int number) {
        Random random = new Random(number);
        byte[] bytes = new byte[random.nextInt(66)];
        random.nextBytes(bytes);
        return bytes;
    }
}
