package io.rdmo.testing;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Requests;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.Target;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

/** What most tests of the API start from: a target with a pointer into a log, a table, an endpoint, and no worker yet. */
public abstract class ApiFixture<S extends ClientSandbox> {
    protected static final int MIB = 1 << 20;

    /** For a wait that must time out. */
    protected static final Duration MOMENT = Duration.ofMillis(20);

    @RegisterExtension
    protected final S sandbox;

    protected Rdmo rdmo;
    protected Target target;
    protected Region tails;
    protected Region log;
    protected Region table;
    protected Pointer tail;
    protected Endpoint out;

    protected ApiFixture(S sandbox) {
        this.sandbox = sandbox;
    }

    @BeforeEach
    protected final void openTarget() {
        rdmo = sandbox.open();
        target = rdmo.target("collector");
        tails = target.create("tails", 4096);
        log = target.create("log", 512 * MIB);
        table = target.create("table", 64);
        tail = tails.pointer(0, log);
        out = target.endpoint("sensor");
    }

    protected void reopen() {
        out.close();
        out = target.endpoint("sensor");
    }

    /** Adds an append that only the worker can see to be wrong, and returns its sequence. */
    protected long appendTooMuch(Requests requests) {
        return requests.append(tails.pointer(8, table).slice(0, 2), bytes("abc"));
    }

    protected static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    protected static byte[] word(long value) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array();
    }

    protected static Scatter put(Region region, long offset, String text) {
        return new Scatter().put(region, offset, bytes(text));
    }

    protected static String text(Pointer pointer) {
        return new String(pointer.bytes().toArray(JAVA_BYTE), ISO_8859_1);
    }

    /** With a dot for each zero. */
    protected static String text(Region region, long offset, int length) {
        return new String(region.bytes().asSlice(offset, length).toArray(JAVA_BYTE), ISO_8859_1).replace('\0', '.');
    }

    protected static RefusedException refusalOf(Requests requests) {
        return assertThrows(RefusedException.class, () -> requests.flush(PATIENCE));
    }

    protected static void assertRejected(Executable call, Status status, String message) {
        RejectedException rejected = assertThrows(RejectedException.class, call);
        assertThat(rejected).hasMessage(message);
        assertThat(rejected.status()).isEqualTo(status);
    }

    protected static <T> FutureTask<T> onAnotherThread(Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        Thread.ofPlatform().name("other").start(task);
        return task;
    }
}
