package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.Target;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** What each test of the contract starts with: zeroed regions, an empty ring and a new endpoint. */
abstract class Clauses {
    /** For a wait that is meant to time out. */
    static final Duration BRIEF = Duration.ofMillis(30);

    final Deployment deployment;
    final Target target;
    final Region words;
    final Region data;
    final Region ring;
    final Region ownedWords;
    final Region ownedData;
    final Region ownedRing;

    /** The first word, pointing into all the data. */
    final Pointer tail;

    final Pointer ownedTail;
    Endpoint out;

    private final List<Endpoint> endpoints = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();

    Clauses(Deployment deployment) {
        this.deployment = deployment;
        target = deployment.target;
        words = deployment.words.named();
        data = deployment.data.named();
        ring = deployment.ring.named();
        ownedWords = deployment.words.owned();
        ownedData = deployment.data.owned();
        ownedRing = deployment.ring.owned();
        tail = words.pointer(0, data);
        ownedTail = ownedWords.pointer(0, ownedData);
    }

    @BeforeEach
    void startAfresh() {
        target.pause(PATIENCE);
        ownedWords.bytes().fill((byte) 0);
        ownedData.bytes().fill((byte) 0);
        target.resume();
        try (RingReader reader = ownedRing.reader()) {
            while (reader.next()) {
                reader.release();
            }
        }
        out = newEndpoint();
    }

    @AfterEach
    void letGo() throws InterruptedException {
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
        }
        target.resume();
        endpoints.forEach(Endpoint::close);
    }

    Endpoint newEndpoint() {
        return open(target, deployment.newName("sensor"));
    }

    Endpoint newSharedEndpoint() {
        endpoints.add(target.sharedEndpoint(deployment.newName("shared")));
        return endpoints.getLast();
    }

    Endpoint open(Target of, String name) {
        Endpoint endpoint = of.endpoint(name);
        endpoints.add(endpoint);
        return endpoint;
    }

    Endpoint reopen(Endpoint endpoint) {
        endpoint.close();
        return open(target, endpoint.name());
    }

    /** Runs it on a thread of its own, which ends with the test. */
    <T> Future<T> meanwhile(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        threads.add(Thread.ofPlatform().name("meanwhile").start(task));
        return task;
    }

    /** Runs a wait on a thread of its own, and returns once that thread sleeps in native code. */
    <T> Future<T> asleep(Callable<T> wait) {
        Future<T> result = meanwhile(wait);
        Thread thread = threads.getLast();
        eventually()
                .until(() -> result.isDone()
                        || Arrays.stream(thread.getStackTrace())
                                .anyMatch(frame -> frame.getMethodName().startsWith("futex")));
        return result;
    }

    static <T> T resultOf(Future<T> work) throws Exception {
        return work.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    /** What the owner sees below the first pointer. */
    String appended() {
        return text(ownedTail.bytes());
    }

    String dataAt(long offset, int length) {
        return text(ownedData.bytes().asSlice(offset, length));
    }

    static RefusedException refusalOf(Endpoint endpoint) {
        return assertThrows(RefusedException.class, () -> endpoint.flush(PATIENCE));
    }

    static void assertRefused(Endpoint endpoint, long sequence, Status status, long count) {
        assertThat(refusalOf(endpoint))
                .extracting(RefusedException::sequence, RefusedException::status, RefusedException::count)
                .containsExactly(sequence, status, count);
    }

    static void assertRejected(Status status, Runnable call) {
        assertThat(assertThrows(RejectedException.class, call::run).status()).isEqualTo(status);
    }

    /** A flush of it must time out for that reason. Returns the flush's sequence. */
    static long assertPending(Endpoint endpoint, String reason) {
        long flush = endpoint.startFlush();
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> endpoint.awaitFlush(flush, BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContainingAll("flush " + flush, endpoint.name(), reason));
        return flush;
    }

    static Scatter put(Region region, long offset, String text) {
        return new Scatter().put(region, offset, bytes(text));
    }

    static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    static String text(MemorySegment bytes) {
        return new String(bytes.toArray(JAVA_BYTE), ISO_8859_1);
    }

    static byte[] word(long value) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array();
    }

    /** Bytes that differ from seed to seed, none of which is zero. */
    static byte[] pattern(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        for (int i = 0; i < length; i++) {
            bytes[i] |= 1;
        }
        return bytes;
    }

    static void assertSameBytes(MemorySegment actual, byte[] expected) {
        assertThat(actual.mismatch(MemorySegment.ofArray(expected)))
                .as("the first offset that differs")
                .isEqualTo(-1);
    }
}
