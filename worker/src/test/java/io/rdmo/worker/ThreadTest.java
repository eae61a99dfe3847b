package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThreadTest extends Fixture {
    /** Enough for the endpoint to let this thread in without a compare-and-set. */
    private static final int STREAK = 100_000;

    private void makeCalls(int count) {
        for (int i = 0; i < count; i++) {
            assertThat(out.sequence()).isNotNegative();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, STREAK})
    void anotherThreadIsRefusedWhileABatchIsOpenAndChangesNothing(int earlierCalls) throws Exception {
        makeCalls(earlierCalls);
        sandbox.startWorker();
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("a"));
            List<Executable> calls = List.of(
                    () -> out.append(tail, bytes("x")),
                    () -> batch.append(tail, bytes("x")),
                    batch::commit,
                    batch::close,
                    out::batch,
                    out::close,
                    rdmo::close);
            for (Executable call : calls) {
                assertThat(onAnotherThread(() -> assertThrows(IllegalStateException.class, call))
                                .get())
                        .hasMessage("endpoint sensor is in use by " + Thread.currentThread());
            }
            batch.flush(PATIENCE);
        }

        assertThat(text(tail)).isEqualTo("a");
        assertThat(rdmo.targets()).containsExactly("collector");
    }

    @Test
    void threadsThatRaceForAnEndpointEitherThrowOrAreAppliedOnce() throws Exception {
        sandbox.startWorker();
        Callable<Long> racer = () -> {
            for (int sent = 0; sent < 5000; ) {
                try {
                    out.append(tail, word(Thread.currentThread().threadId() << 32 | sent));
                    sent++;
                } catch (IllegalStateException inUse) {
                    Thread.onSpinWait();
                }
            }
            return Thread.currentThread().threadId();
        };
        List<FutureTask<Long>> racers = List.of(onAnotherThread(racer), onAnotherThread(racer));
        List<Long> ids = List.of(racers.get(0).get(), racers.get(1).get());
        out.flush(PATIENCE);

        long[] records = tail.bytes().toArray(I64);
        for (long id : ids) {
            assertThat(Arrays.stream(records)
                            .filter(record -> record >>> 32 == id)
                            .mapToInt(record -> (int) record)
                            .toArray())
                    .isEqualTo(IntStream.range(0, 5000).toArray());
        }
    }

    @Test
    void anInterruptEndsAWaitAndStaysSet() throws Exception {
        out.append(tail, bytes("a"));
        FutureTask<Throwable> flush = new FutureTask<>(() -> {
            Throwable thrown = catchThrowable(() -> out.flush(PATIENCE));
            assertThat(tail.await(0, PATIENCE)).isZero();
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
            return thrown;
        });
        Thread.ofPlatform().start(flush).interrupt();

        assertThat(flush.get())
                .isInstanceOf(PendingException.class)
                .hasMessage(
                        "interrupted while waiting for flush 2 of endpoint sensor of target collector, which stays enqueued: no worker is running");
        sandbox.startWorker();
        out.awaitFlush(2, PATIENCE);
        assertThat(text(tail)).isEqualTo("a");
    }

    @Tag("slow")
    @Test
    void anInterruptedThreadCanDoAllThatNeedsNoWait() {
        out.close();
        Thread.currentThread().interrupt();

        Target fresh = sandbox.open().target("fresh");
        Region region = fresh.create("log", 128 * MIB);
        Pointer pointer = region.pointer(0, region).slice(8, 100 * MIB);
        pointer.set(1);
        try (Endpoint endpoint = fresh.endpoint("sensor")) {
            // Enough to start a second queue file.
            for (int i = 0; i < 9; i++) {
                endpoint.append(pointer, new byte[8 * MIB]);
            }
        }
        fresh.pause("sensor", PATIENCE);
        fresh.resume("sensor");
        sandbox.startWorker();

        assertThat(Thread.interrupted()).isTrue();
        eventually().until(() -> pointer.value() == 1 + 72 * MIB);
    }

    @Test
    void moreVirtualThreadsThanCarriersCanWaitAtOnce() throws Exception {
        int count = Runtime.getRuntime().availableProcessors() + 2;
        CountDownLatch enqueued = new CountDownLatch(count);
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            FutureTask<Long> task = new FutureTask<>(() -> {
                try (Endpoint own = target.endpoint()) {
                    own.append(tail, bytes("a"));
                    long flush = own.startFlush();
                    enqueued.countDown();
                    own.awaitFlush(flush, PATIENCE);
                    return own.sequence();
                }
            });
            tasks.add(task);
            Thread.ofVirtual().start(task);
        }
        enqueued.await();

        sandbox.startWorker();

        for (FutureTask<Long> task : tasks) {
            assertThat(task.get()).isEqualTo(2);
        }
        assertThat(text(tail)).isEqualTo("a".repeat(count));
    }
}
