package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.testing.Race;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A client and a worker, each with the directory open on its own. */
class ControlRaceTest {
    private static final int MEETINGS = 20_000;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final MemorySegment memory = Arena.ofAuto().allocate(Long.BYTES, 64);
    private Doorbells workersBells;
    private TargetStore client;
    private TargetStore worker;

    @BeforeEach
    void open() throws IOException {
        client = sandbox.store().target("target");
        Directory directory = sandbox.store();
        workersBells = directory.bells();
        worker = directory.target("target");
    }

    @Tag("slow")
    @Test
    void aWorkerThatSeesAnAnnouncementSeesTheChange() throws Exception {
        long before = worker.control().changes();
        Race.overwriting(
                MEETINGS,
                round -> {
                    memory.set(I64, 0, round);
                    client.announce();
                },
                () -> worker.control().changes() - before,
                _ -> memory.get(I64, 0));
    }

    @Test
    void aWorkerThatHearsOfAChangeFindsItsTarget() throws Exception {
        Race.overwriting(
                MEETINGS,
                _ -> client.announce(),
                workersBells::changes,
                _ -> worker.control().changes());
    }

    @Test
    void aClientThatSeesAConfirmationSeesWhatTheWorkerWrote() throws Exception {
        Race.overwriting(
                MEETINGS,
                round -> {
                    memory.set(I64, 0, round);
                    worker.control().confirm(round);
                },
                client.control()::confirmed,
                _ -> memory.get(I64, 0));
    }

    @Test
    void aReaderThatSeesTheCataloguesLengthFindsItsEntriesWhole() throws Exception {
        long[] newest = new long[1];
        Race.appending(
                50,
                round -> {
                    client.catalogue().create("r" + round, round, RegionShape.Kind.PLAIN, null);
                    client.catalogue().drop("r" + (round - 1));
                },
                () -> {
                    for (StoredRegion region : worker.catalogue().list()) {
                        newest[0] = Math.max(newest[0], region.generation());
                    }
                    return newest[0];
                },
                round -> round == 0 || worker.catalogue().nameOf((int) round).equals("r" + round) ? round : 0);
    }

    @Test
    void aWorkerThatSeesATargetResumedSeesItsOwnersWrites() throws Exception {
        raceResumes(100, client.control()::pause, client.control()::resume, worker.control()::isPaused);
    }

    @Tag("slow")
    @Test
    void aWorkerThatSeesAnEndpointResumedSeesItsOwnersWrites() throws Exception {
        EndpointStore endpoint = sandbox.store().target("race").endpoint("e");
        endpoint.make(1);
        Counters owners = sandbox.own(endpoint.counters());
        Counters workers = sandbox.own(endpoint.counters());
        raceResumes(MEETINGS / 4, () -> owners.setPaused(true), () -> owners.setPaused(false), workers::isPaused);
    }

    /** The two take turns to add one to a plain word. They meet if the resume comes while the worker is polling. */
    private void raceResumes(long meetings, Runnable pause, Runnable resume, BooleanSupplier isPaused)
            throws Exception {
        AtomicLong taken = new AtomicLong();
        long before = worker.control().changes();
        Race.run(
                race -> {
                    for (long round = 1; race.isOn(); round++) {
                        long current = round;
                        pause.run();
                        long change = client.announce();
                        if (race.until(() -> client.control().confirmed() >= change)) {
                            memory.set(I64, 0, memory.get(I64, 0) + 1);
                            resume.run();
                            race.until(() -> taken.get() == current);
                        }
                    }
                },
                race -> {
                    long met = 0;
                    for (long round = 1; met < Race.scaled(meetings) && race.isOn(); round++) {
                        long change = before + round;
                        race.until(() -> worker.control().changes() == change);
                        assertThat(isPaused.getAsBoolean())
                                .as("an announced pause is seen")
                                .isTrue();
                        memory.set(I64, 0, memory.get(I64, 0) + 1);
                        worker.control().confirm(change);
                        met += isPaused.getAsBoolean() ? 1 : 0;
                        race.until(() -> !isPaused.getAsBoolean());
                        assertThat(memory.get(I64, 0)).isEqualTo(2 * round);
                        taken.set(round);
                    }
                });
    }
}
