package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A producer that makes one call for each record is killed at full speed, again and again. */
class SingleCallsTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Appends each sequence as its own record, and notes in a region the last one whose call has returned. */
    public static final class Main {
        private Main() {}

        public static void main(String[] arguments) {
            Target target = Rdmo.open(Path.of(arguments[0])).target("default");
            Pointer tail = target.region("tail").pointer(0, target.region("log"));
            MemorySegment returned = target.region("returned").bytes();
            Endpoint out = target.endpoint("sensor");
            ByteBuffer record = ByteBuffer.allocate(Long.BYTES);
            for (long sequence = out.sequence() + 1; ; sequence++) {
                returned.set(
                        ValueLayout.JAVA_LONG,
                        0,
                        out.append(tail, record.putLong(0, sequence).array()));
            }
        }
    }

    @Test
    @Tag("slow")
    void everyCallThatHasReturnedRunsOnce() throws Exception {
        Target target = sandbox.open().target("default");
        Pointer tail = target.create("tail", 8).pointer(0, target.create("log", 1 << 30));
        Region returned = target.create("returned", 8);
        long enqueued = 0;
        for (int kill = 1; kill <= 5; kill++) {
            long goal = enqueued + 200_000L * kill;
            Jvm producer = Jvm.brief(sandbox, Main.class);
            eventually().until(() -> returned.counter(0) > goal);
            producer.kill();

            try (Endpoint out = target.endpoint("sensor")) {
                enqueued = out.sequence();
            }
            assertThat(enqueued).isBetween(returned.counter(0), returned.counter(0) + 1);
        }

        sandbox.startWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            out.flush(PATIENCE);
        }
        LongBuffer records = tail.bytes().asByteBuffer().asLongBuffer();
        int inOrder = 0;
        while (inOrder < records.limit() && records.get(inOrder) == inOrder + 1) {
            inOrder++;
        }
        assertThat(inOrder).isEqualTo(records.limit()).isEqualTo(enqueued);
    }
}
