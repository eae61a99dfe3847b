package io.rdmo.examples;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.it.process.WorkerMain;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.Seeds;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CollectorTest {
    private static final int ROUNDS = 3;
    private static final int EVENTS_A_ROUND = 20_000;
    private static final int LEAST_RECORD_BYTES = 24;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Target target;
    private TargetStore store;
    private Region events;
    private RingFile ring;
    private Path database;

    /** Sends up to the total on its input. */
    static final class SensorMain {
        private SensorMain() {}

        public static void main(String[] arguments) {
            try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
                Target target = rdmo.target("collector");
                target.endpoint(arguments[1]).close();
                IO.println("ready");
                Collector.send(target, arguments[1], Long.parseLong(IO.readln()));
                IO.readln();
            }
        }
    }

    /** Collects until its input ends. */
    static final class CollectorMain {
        private CollectorMain() {}

        public static void main(String[] arguments) throws SQLException {
            Path database = Path.of(arguments[1]);
            // A killed JVM leaves the native library that it unpacked.
            System.setProperty("org.sqlite.tmpdir", database.getParent().toString());
            Thread input = Thread.ofPlatform().daemon().start(IO::readln);
            try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
                Collector.collect(Collector.events(rdmo.target("collector")), database, () -> !input.isAlive());
            }
        }
    }

    @BeforeEach
    void makeRing() throws IOException {
        target = sandbox.open().target("collector");
        events = Collector.events(target);
        store = sandbox.store().target("collector");
        ring = sandbox.own(new RingFile(store.catalogue().find("events").orElseThrow()));
        database = sandbox.file("events.db");
    }

    @Tag("slow")
    @Test
    void everyEventIsStoredOnceThoughSensorsWorkerAndCollectorAreAllKilled() throws Exception {
        Random random = new Random(Seeds.next("CollectorTest"));
        List<String> names = List.of("north", "south");
        long total = 0;
        for (int round = 0; round <= ROUNDS; round++) {
            long tail = ring.tail();
            Jvm worker = Jvm.brief(sandbox, WorkerMain.class);
            Jvm collector = Jvm.brief(sandbox, CollectorMain.class, database.toString());
            List<Jvm> sensors = List.of(
                    Jvm.brief(sandbox, SensorMain.class, names.get(0)),
                    Jvm.brief(sandbox, SensorMain.class, names.get(1)));
            total += EVENTS_A_ROUND;
            for (int n = 0; n < sensors.size(); n++) {
                sensors.get(n).await("ready");
                sensors.get(n).tell(total);
                if (round < ROUNDS) {
                    awaitEnqueued(names.get(n), total - EVENTS_A_ROUND / 2 + random.nextInt(EVENTS_A_ROUND / 4));
                    sensors.get(n).kill();
                }
            }
            if (round < ROUNDS) {
                // The two sensors have enqueued at least a round's worth between them.
                long mark = tail + random.nextInt(EVENTS_A_ROUND * LEAST_RECORD_BYTES);
                eventually().until(() -> ring.tail() > mark);
                worker.kill();
                long head = ring.head();
                eventually().until(() -> ring.head() > head || ring.head() == ring.tail());
                collector.kill();
            } else {
                for (Jvm party : List.of(sensors.get(0), sensors.get(1), collector, worker)) {
                    party.finish();
                }
            }
        }

        assertThat(checkedCounts()).isEqualTo(Map.of("north", total, "south", total));
        Replays.assertMatch(sandbox.directory(), "collector", "events");
    }

    private void awaitEnqueued(String sensor, long count) throws IOException {
        try (Counters counters = store.endpoint(sensor).counters()) {
            eventually().until(() -> counters.tail().checkpoint() >= count);
        }
    }

    @Test
    void aCollectorThatDiedBetweenItsCommitAndItsReleaseStoresNothingTwice() throws SQLException {
        sandbox.startWorker();
        Collector.send(target, "north", 150);
        assertThat(Collector.collect(events, database, () -> true)).isEqualTo(150);
        ring.setHead(0);
        Collector.send(target, "north", 170);

        assertThat(Collector.collect(events, database, () -> true)).isEqualTo(20);
        assertThat(checkedCounts()).isEqualTo(Map.of("north", 170L));
    }

    /** Each row must be the next event of its sensor. */
    private Map<String, Long> checkedCounts() throws SQLException {
        Map<String, Long> counts = new HashMap<>();
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + database);
                Statement query = db.createStatement();
                ResultSet rows = query.executeQuery("SELECT sensor, event FROM events ORDER BY rowid")) {
            while (rows.next()) {
                assertThat(rows.getString(2)).isEqualTo("reading " + counts.merge(rows.getString(1), 1L, Long::sum));
            }
        }
        return counts;
    }
}
