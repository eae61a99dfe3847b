package io.rdmo.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rdmo.Endpoint;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EventFile;
import io.rdmo.internal.store.FailedForce;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

@org.junit.jupiter.api.Tag("slow")
class ProbesTest extends MonitoredTest {
    private static final Duration SHORT = Duration.ofSeconds(3);

    private void awaitAnswer(String path, String start) {
        await().atMost(PATIENCE)
                .ignoreExceptionsInstanceOf(IOException.class)
                .untilAsserted(() -> assertThat(get(path)).startsWith(start));
    }

    private void enqueue() {
        try (Endpoint out = target.endpoint("e")) {
            out.append(tail, new byte[8]);
        }
    }

    @Test
    void anIdleOrPausedWorkerStaysLiveAndReady() throws IOException {
        start(false, SHORT);
        target.pause(PATIENCE);
        awaitAnswer("/readyz", "200 ready");

        await().during(SHORT.plusSeconds(1))
                .until(() -> (get("/livez") + get("/readyz")).equals("200 live\n200 ready\n"));
    }

    @Test
    void aStuckEngineFailsBothUntilItGoesOn() throws Exception {
        start(true, SHORT);
        try (Endpoint out = target.endpoint("e")) {
            out.flush(PATIENCE);
            try (Jam _ = new Jam(queueFile("e"), directory)) {
                out.append(tail, new byte[8]);

                awaitAnswer("/livez", "503 not live: thread rdmo-engine-0 has been stuck for ");
                assertThat(get("/readyz")).startsWith("503 not ready: thread rdmo-engine-0");
            }
            awaitAnswer("/livez", "200 live");
            awaitAnswer("/readyz", "200 ready");
        }
    }

    @Test
    void aStuckOpeningOfAQueueFileFailsLiveness() throws Exception {
        enqueue();
        try (Jam _ = new Jam(queueFile("e"), directory)) {
            start(false, SHORT);

            awaitAnswer("/livez", "503 not live: thread rdmo-chores has been stuck");
        }
    }

    @Test
    void aStuckSupervisorFailsLiveness() throws Exception {
        enqueue();
        start(false, SHORT);
        try (Jam _ = new Jam(directory.resolve("targets/t/endpoints/e/gaps"), directory)) {
            target.resume("e");

            awaitAnswer("/livez", "503 not live: thread rdmo-supervisor has been stuck");
        }
    }

    @Test
    void anEndpointThatIsUnreadableForAMomentDoesNotHaltItsTarget() throws Exception {
        start(false, SHORT);
        try (Endpoint out = target.endpoint("e");
                Directory files = Directory.open(directory)) {
            out.flush(PATIENCE);
            try (Jam _ = new Jam(directory.resolve("targets/t/endpoints/e/gaps"), directory)) {
                target.resume("e");
                awaitAnswer("/livez", "503 not live: thread rdmo-supervisor has been stuck");
            }
            target.pause(PATIENCE);
            target.resume();

            out.append(tail, new byte[8]);
            out.flush(PATIENCE);

            assertThat(tail.value()).isEqualTo(8);
            assertThat(files.target("t").events().read())
                    .extracting(EventFile.Event::kind)
                    .doesNotContain(EventFile.Kind.HALT);
        }
    }

    @Test
    void aWorkerThatIsOpeningItsTargetsIsLiveAndNotReady() throws Exception {
        enqueue();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = new Address("127.0.0.1", free.getLocalPort());
        }
        FutureTask<Void> starting = new FutureTask<>(() -> {
            start();
            return null;
        });
        try (Jam _ = new Jam(directory.resolve("targets/t/endpoints/e/gaps"), directory)) {
            new Thread(starting).start();

            awaitAnswer("/readyz", "503 not ready: it is opening its targets");
            assertThat(get("/livez")).isEqualTo("200 live\n");
        } finally {
            starting.get();
        }
        awaitAnswer("/readyz", "200 ready");
    }

    @Test
    void itIsNotReadyUntilTheLastGroupIsRecovered() throws Exception {
        start();
        try (Endpoint out = target.endpoint("e")) {
            // The group is journalled, and then cannot be written.
            out.flush(PATIENCE);
            Path log = target.region("log").path().orElseThrow();
            Files.write(log, new byte[0]);
            out.append(tail, new byte[8]);
            awaitMetric("target_halted{target=t}", 1);
            worker.close();
            Files.write(log, new byte[4096]);
        }
        try (Jam _ = new Jam(queueFile("e"), directory)) {
            start();

            awaitAnswer("/readyz", "503 not ready: it is recovering target t");
            assertThat(get("/livez")).isEqualTo("200 live\n");
        }
        awaitAnswer("/readyz", "200 ready");
        awaitMetric("requests_applied_total{target=t}", 1);
        assertThat(tail.value()).isEqualTo(8);
    }

    @Test
    void aHaltedTargetDoesNotKeepTheRestUnready() throws IOException {
        Files.delete(target.region("log").path().orElseThrow());
        start();

        awaitMetric("target_halted{target=t}", 1);
        awaitAnswer("/readyz", "200 ready");
    }

    @Test
    void aWorkerThatStopsIsLiveAndNotReadyAndThenClosesItsPort() throws Exception {
        start(true, SHORT);
        Thread closing = new Thread(worker::stop);
        try (Endpoint out = target.endpoint("e")) {
            out.flush(PATIENCE);
            try (Jam _ = new Jam(queueFile("e"), directory)) {
                out.append(tail, new byte[8]);
                awaitAnswer("/livez", "503");
                closing.start();

                awaitAnswer("/readyz", "503 not ready: it is stopping");
                assertThat(get("/livez")).isEqualTo("200 live\n");
            }
        }
        closing.join();
        assertThatThrownBy(worker::close).as("a pipe cannot be forced").hasCauseInstanceOf(FailedForce.class);
        assertThatThrownBy(() -> get("/livez")).isInstanceOf(ConnectException.class);
    }

    @Test
    void aProcessThatStoodStillIsNotTakenForAStuckThread() {
        Health health = new Health();
        health.watch("engine", new Heartbeat());

        health.sample(System.nanoTime() + TimeUnit.HOURS.toNanos(1));

        assertThat(health.whyNotLive(SHORT)).isEmpty();
    }

    @Test
    void aDeadThreadFailsLivenessWhileTheWorkerStops() {
        Health health = new Health();

        health.failed("thread engine has died");
        health.stopping();

        assertThat(health.whyNotLive(SHORT)).contains("thread engine has died");
    }
}
