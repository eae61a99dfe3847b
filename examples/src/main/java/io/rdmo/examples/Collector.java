package io.rdmo.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Sensors push events to a ring, and a collector stores each in SQLite exactly once. Kill any of them, or the worker,
 * at any moment, and start that process again: it resumes where it stopped.
 */
final class Collector {
    private static final int SENSORS = 3;
    private static final int EVENTS_EACH = 100_000;
    private static final int EVENTS_A_BATCH = 100;
    private static final int ROWS_A_TRANSACTION = 2_000;

    private Collector() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        Path directory = Path.of(arguments[0]);
        Path database = directory.resolve("events.db");
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            Target target = rdmo.target("collector");
            CompletableFuture<Void> sensors = Threads.start(SENSORS, n -> send(target, "sensor-" + n, EVENTS_EACH));
            long stored = collect(events(target), database, sensors::isDone);
            sensors.join();
            IO.println("stored %,d new events in %s".formatted(stored, database));
        }
    }

    static Region events(Target target) {
        return target.createRing("events", 256 << 10);
    }

    /** A batch and its checkpoint are enqueued together or not at all, so no event is skipped or sent twice. */
    static void send(Target target, String sensor, long total) {
        Region events = events(target);
        try (Endpoint out = target.endpoint(sensor);
                Batch batch = out.batch()) {
            for (long n = out.checkpoint().orElse(0) + 1; n <= total; n++) {
                batch.push(events, ("reading " + n).getBytes(UTF_8));
                batch.checkpoint(n);
                if (batch.size() == EVENTS_A_BATCH) {
                    batch.commit();
                }
            }
            batch.flush(Duration.ofMinutes(1));
        }
    }

    /** Stores events until the sensors are done and the ring is empty, and returns how many. */
    static long collect(Region events, Path database, BooleanSupplier sensorsAreDone) throws SQLException {
        try (RingReader reader = events.reader();
                Connection db = open(database);
                PreparedStatement insert = db.prepareStatement("INSERT INTO events VALUES (?, ?)");
                PreparedStatement advance = db.prepareStatement("REPLACE INTO progress VALUES (?, ?)")) {
            // The last collector may have died after its commit and before its release. If the ring has been restored
            // from a backup since, this throws: delete the row of progress to go on.
            reader.release(lastStored(db, events));
            long stored = 0;
            while (true) {
                boolean noMoreToCome = sensorsAreDone.getAsBoolean();
                if (reader.next(Duration.ofMillis(100))) {
                    do {
                        insert.setString(1, reader.endpoint());
                        insert.setString(2, new String(reader.payload().toArray(JAVA_BYTE), UTF_8));
                        insert.addBatch();
                    } while (++stored % ROWS_A_TRANSACTION != 0 && reader.next());
                    insert.executeBatch();
                    advance.setLong(1, events.generation());
                    advance.setLong(2, reader.position());
                    advance.executeUpdate();
                    db.commit();
                    reader.release();
                } else if (noMoreToCome) {
                    return stored;
                }
            }
        }
    }

    private static Connection open(Path database) throws SQLException {
        Connection db = DriverManager.getConnection("jdbc:sqlite:" + database);
        try (Statement setUp = db.createStatement()) {
            setUp.execute("PRAGMA journal_mode = WAL");
            setUp.execute("CREATE TABLE IF NOT EXISTS events (sensor TEXT, event TEXT)");
            setUp.execute("CREATE TABLE IF NOT EXISTS progress (generation INTEGER PRIMARY KEY, position INTEGER)");
        }
        db.setAutoCommit(false);
        return db;
    }

    /** A ring that is dropped and recreated restarts its positions, under another generation. */
    private static long lastStored(Connection db, Region events) throws SQLException {
        try (PreparedStatement query = db.prepareStatement("SELECT position FROM progress WHERE generation = ?")) {
            query.setLong(1, events.generation());
            try (ResultSet result = query.executeQuery()) {
                return result.next() ? result.getLong(1) : 0;
            }
        }
    }
}
