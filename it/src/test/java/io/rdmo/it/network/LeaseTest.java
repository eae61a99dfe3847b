package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An endpoint has one writer, wherever that is. */
class LeaseTest extends Fixture {
    private static final String TAKEN = "endpoint e of target main already has a writer (process ";

    private Target target;
    private Region words;

    private void begin(Duration lease) throws IOException {
        startWorker(lease);
        target = connect().target(Party.MAIN_TARGET);
        words = target.create("words", 8);
    }

    private Jvm startWriter(String at) throws IOException {
        Jvm writer = Jvm.brief(sandbox, WriterMain.class, at, Long.toString(PATIENCE.toMillis()));
        add(writer, 2);
        return writer;
    }

    private static void add(Jvm writer, long value) throws IOException {
        writer.tell(value);
        writer.await("added " + value + ".");
    }

    private static Endpoint awaitEndpoint(Target of) {
        return eventually().ignoreException(UnavailableException.class).until(() -> of.endpoint("e"), _ -> true);
    }

    @Test
    void aSecondWriterIsRefusedByNameUntilTheFirstHasClosed() throws IOException {
        begin(LONG_LEASE);
        List<Target> ways =
                List.of(target, connect().target(target.name()), sandbox.open().target(target.name()));
        for (Target first : ways) {
            try (Endpoint out = first.endpoint("e")) {
                for (Target second : ways) {
                    assertThatThrownBy(() -> second.endpoint("e"))
                            .isInstanceOf(UnavailableException.class)
                            .hasMessageContaining(
                                    TAKEN + ProcessHandle.current().pid());
                }
                out.add(words, 0, 1);
                out.flush(PATIENCE);
            }
        }
        assertThat(words.counter(0)).isEqualTo(3);
    }

    @Tag("slow")
    @Test
    void aKilledWritersEndpointIsFreeAtOnce() throws IOException {
        begin(LONG_LEASE);
        Jvm writer = startWriter(address);
        assertThatThrownBy(() -> target.endpoint("e")).hasMessageContaining(TAKEN + writer.pid() + "@");

        writer.kill();

        assertThat(target.endpoint("e").sequence()).isEqualTo(2);
    }

    @Tag("slow")
    @Test
    void aStoppedWriterIsReplacedAfterItsLeaseAndThenToldWhatIsLost() throws Exception {
        begin(SHORT_LEASE);
        Relay relay = relay();
        Jvm writer = startWriter(relay.address());
        stop(writer);
        try (Endpoint heir = awaitEndpoint(target)) {
            heir.add(words, 0, 100);
            heir.flush(PATIENCE);
        }

        relay.cut();
        writer.signal("CONT");
        add(writer, 1);
        add(writer, 3);
        relay.heal();
        writer.tell(0);

        assertThat(writer.await("closed: "))
                .contains("locked out of endpoint e of target main", "requests 3 to 4 never reached the queue");
        writer.finish();
        Endpoint next = target.endpoint("e");
        assertThat(next.sequence()).isEqualTo(4);
        next.flush(PATIENCE);
        assertThat(words.counter(0)).isEqualTo(102);
    }

    @Tag("slow")
    @Test
    void aStoppedWriterThatNobodyReplacesGoesOnExactly() throws Exception {
        begin(SHORT_LEASE);
        Jvm writer = startWriter(address);
        add(writer, 1);
        EndpointStore endpoint = sandbox.store().target(target.name()).endpoint("e");
        stop(writer);
        eventually().until(() -> !endpoint.hasWriter());

        writer.signal("CONT");
        add(writer, 10);
        writer.tell(0);

        assertThat(writer.await("closed: ")).isEqualTo("well");
        writer.finish();
        assertThat(words.counter(0)).isEqualTo(13);
    }

    @Test
    void aWriterWhoseLinkIsLostWhileItsEndpointIsBeingOpenedIsNotItsOwnRival() throws Exception {
        begin(LONG_LEASE);
        Relay relay = relay();
        Target far = connect(relay.address()).target(target.name());
        EndpointStore endpoint = sandbox.store().target(target.name()).endpoint("e");
        Future<?> opening;
        try (LockFile locks = LockFile.open(endpoint.target().locks())) {
            // Opening waits for this lock, with the writer's in hand.
            assertThat(locks.tryLock(endpoint.writerLock() + 1)).isTrue();
            opening = Party.begin(() -> far.endpoint("e").flush(PATIENCE));
            eventually().until(endpoint::hasWriter);
            relay.cut();
            relay.heal();
            eventually().until(() -> opening.isDone() || linksOpeningAnEndpoint() == 2);
        }
        opening.get();
    }

    private static long linksOpeningAnEndpoint() {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Stream.of(stack).anyMatch(frame -> frame.getClassName().endsWith(".Leases")))
                .count();
    }

    @Test
    void aWriterThatKnowsItIsLockedOutEnqueuesNothingMore() throws IOException {
        begin(LONG_LEASE);
        Relay relay = relay();
        Endpoint out = connect(relay.address()).target(target.name()).endpoint("e");
        long flush = out.startFlush();
        out.awaitFlush(flush, PATIENCE);
        relay.cut();
        awaitEndpoint(target).close();
        relay.heal();

        for (int call = 0; call < 2; call++) {
            assertThatThrownBy(() -> out.add(words, 0, 1))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("nothing was enqueued", "locked out");
        }
        out.awaitFlush(flush, BRIEF);
    }
}
