package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WaitTest extends Network {
    private FutureTask<Boolean> waiting;

    /** Hands the far adapter to a thread that waits without end, and returns once the kernel has put it to sleep. */
    private void startWaiting() throws Exception {
        polled.remove(far);
        CompletableFuture<Path> task = new CompletableFuture<>();
        waiting = new FutureTask<>(() -> {
            task.complete(Path.of("/proc/thread-self").toRealPath());
            return far.adapter.await(Long.MAX_VALUE);
        });
        Thread.ofPlatform().daemon().start(waiting);
        Path stat = task.get().resolve("stat");
        await().atMost(PATIENCE).until(() -> Files.readString(stat).contains(") S "));
    }

    private boolean result() throws Exception {
        return waiting.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    @AfterEach
    void stopWaiting() throws Exception {
        if (waiting != null) {
            far.adapter.wake();
            result();
        }
    }

    @Test
    void anIdleAdapterReportsNoWorkAndItsWaitTimesOut() throws IOException {
        assertThat(far.adapter.poll()).isFalse();
        assertThat(far.adapter.await(0)).isFalse();
        assertThat(far.adapter.await(Long.MIN_VALUE)).isFalse();
        assertThat(far.adapter.await(1_000_000)).isFalse();
    }

    @Test
    void aSleeperAcceptsAConnectionAndWakesForItsMessage() throws Exception {
        startWaiting();
        start(token -> near.trySend(toFar, pattern(100), token));
        until(waiting::isDone);
        assertThat(result()).isTrue();
        assertThat(far.received).containsExactly(pattern(100));
    }

    @Test
    void aSleeperServesWritesUntilAnotherThreadWakesIt() throws Exception {
        int length = 4 << 20;
        Registration target = far.adapter.register(arena.allocate(length), Access.REMOTE_READ_WRITE);
        Registration source = near.adapter.register(filled(length), Access.LOCAL);
        long at = target.remoteAddress();
        startWaiting();
        assertThat(run(near, token -> near.adapter.write(toFar, source, 0, at, target.key(), length, token)))
                .isTrue();
        assertThat(waiting).isNotDone();
        far.adapter.wake();
        assertThat(result()).isFalse();
        assertThat(bytes(target.bytes())).isEqualTo(pattern(length));
    }

    @Test
    void aWakeBeforeTheWaitIsKeptAndOneAfterClosingIsHarmless() throws IOException {
        far.adapter.wake();
        assertThat(far.adapter.await(Long.MAX_VALUE)).isFalse();
        close(far);
        far.adapter.wake();
    }

    @Test
    void aWaitEndsByItselfWhenAnOperationShouldBeTriedAgain() throws Exception {
        startWaiting();
        while (!near.trySend(toFar, pattern(8), 1)) {
            near.adapter.await(Long.MAX_VALUE);
        }
        until(waiting::isDone);
    }

    @Test
    void noWakeIsLostInARace() throws Exception {
        int rounds = 5000;
        Semaphore returned = new Semaphore(0);
        waiting = new FutureTask<>(() -> {
            for (int i = 0; i < rounds; i++) {
                far.adapter.await(Long.MAX_VALUE);
                returned.release();
            }
            return true;
        });
        Thread.ofPlatform().daemon().start(waiting);
        for (int i = 0; i < rounds; i++) {
            far.adapter.wake();
            assertThat(returned.tryAcquire(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
        }
    }
}
