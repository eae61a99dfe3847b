package io.rdmo.it.mishap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.it.mishap.Model.Item;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/** Consumes the ring into its {@link Results}, by the documented recipe for handling each record exactly once. */
final class ConsumerMain extends Client {
    private static final Duration LULL = Duration.ofMillis(10);

    private final Results results;
    private Region ring;
    private RingReader reader;

    private ConsumerMain(Path results) {
        this.results = new Results(results);
    }

    public static void main(String[] arguments) throws IOException {
        new ConsumerMain(Path.of(arguments[1])).serve();
    }

    @Override
    void open(Target target) throws IOException {
        ring = target.region("ring");
        reader = ring.reader();
        Results.Line last = results.last();
        if (last.generation() == ring.generation()) {
            reader.release(last.position());
        }
    }

    @Override
    String obey(String verb, int goal) {
        return "ok";
    }

    @Override
    boolean work() throws IOException {
        if (reader.next(LULL)) {
            byte[] record = reader.payload().toArray(JAVA_BYTE);
            Item item = Item.at(ByteBuffer.wrap(record), 0);
            if (!Arrays.equals(record, item.record())) {
                throw new AssertionError("position " + reader.position() + " of the ring does not hold " + item);
            }
            results.add(new Results.Line(ring.generation(), reader.position(), item));
            // Most kills then leave records that are handled and not released.
            if (item.number() % 64 == 0) {
                reader.release();
            }
        }
        return true;
    }
}
