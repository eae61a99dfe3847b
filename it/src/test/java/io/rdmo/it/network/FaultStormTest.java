package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.it.network.Namespaces.Place;
import io.rdmo.it.tickets.TicketAudit;
import io.rdmo.it.tickets.TicketTaker;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An initiator, a worker and a target's host, each in its own network namespace. {@code -Drdmo.faults} sets the length. */
@Tag("storm")
class FaultStormTest extends Fixture {
    private static final Duration LEASE = Duration.ofMillis(1500);
    /** A link must be made within it, on a busy machine too. */
    private static final Duration CLIENTS_TIMEOUT = Duration.ofSeconds(3);

    private static final String UNREACHABLE = "cannot reach the worker at";
    private static final String NOT_EXPOSED = "is not exposed";
    /** Enough to take in a large payload. */
    private static final int STEPS_BETWEEN_FAULTS = 300;

    private enum Kind {
        SHORT_CUT,
        LONG_CUT,
        DATA_CUT,
        KILL
    }

    private record Fault(Kind kind, Place place) {}

    private final Map<Place, Jvm> parties = new EnumMap<>(Place.class);
    private Random random;
    private Namespaces network;
    private Region counts;

    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingIsLostOrDoubledWhileLinksAreCutAndPartiesKilled(boolean overFabric) throws Exception {
        if (overFabric) {
            useLibfabric();
        }
        random = new Random(Seeds.next("FaultStormTest"));
        List<Fault> faults = faults();
        startAll(faults.size());
        Rdmo here = sandbox.open();
        counts = here.target(Party.SECOND_TARGET).region(Bystander.REGION);
        Auditor auditor = sandbox.own(new Auditor(here.target(Party.MAIN_TARGET)));

        for (Fault fault : faults) {
            awaitFlow(auditor);
            IO.println(fault + " at step " + auditor.logged());
            if (fault.kind == Kind.DATA_CUT && !overFabric) {
                // A socket needs no other port, so everything goes on.
                network.cutDataPorts(fault.place);
                awaitFlow(auditor);
                network.heal(fault.place);
            } else {
                inflict(fault);
            }
        }
        awaitFlow(auditor);

        Jvm producer = parties.get(Place.INITIATOR);
        producer.finish();
        long sent = Long.parseLong(producer.await("sent "));
        long bytes = auditor.requireAll(sent);
        requireTickets(here.target(Party.MAIN_TARGET), faults);
        Jvm host = parties.get(Place.HOST);
        host.finish();
        assertThat(counts.counter(Bystander.PRODUCER)).isEqualTo(Long.parseLong(producer.await("counted ")));
        assertThat(counts.counter(Bystander.HOST)).isEqualTo(Long.parseLong(host.await("counted ")));
        parties.get(Place.WORKER).finish(0);
        assertThat(parties.get(Place.WORKER).errors().contains("cross the network in the clear"))
                .isEqualTo(overFabric);
        requireWell(Place.WORKER);
        Replays.assertMatch(
                sandbox.directory(),
                Party.MAIN_TARGET,
                "words",
                "table",
                "log",
                HostMain.RING,
                TicketTaker.REGION,
                "claims");
        IO.println("%d faults, %d steps, %d bytes of log".formatted(faults.size(), sent, bytes));
    }

    private void requireTickets(Target target, List<Fault> faults) {
        int deaths = Collections.frequency(faults, new Fault(Kind.KILL, Place.INITIATOR));
        TicketAudit audit = TicketAudit.require(target, sandbox.file(""), deaths, deaths);
        IO.println(audit);
        if (deaths > 0) {
            assertThat(audit.inherited()).isPositive();
        }
    }

    /** Each kind in each place, in rounds that are shuffled. */
    private List<Fault> faults() {
        List<Fault> round = new ArrayList<>(List.of(new Fault(Kind.KILL, Place.WORKER)));
        for (Kind kind : Kind.values()) {
            round.add(new Fault(kind, Place.INITIATOR));
            round.add(new Fault(kind, Place.HOST));
        }
        int wanted = Integer.getInteger("rdmo.faults", round.size());
        List<Fault> faults = new ArrayList<>();
        while (faults.size() < wanted) {
            Collections.shuffle(round, random);
            faults.addAll(round);
        }
        return faults.subList(0, wanted);
    }

    private void startAll(int faults) throws Exception {
        network = sandbox.own(new Namespaces());
        network.make();
        Files.writeString(
                Files.createFile(
                        sandbox.file(Party.TOKEN_FILE),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
                UUID.randomUUID().toString());
        regionFile("words", 4096);
        regionFile("table", Steps.ROW_BYTES);
        regionFile("log", (faults + 4L) << 28);
        regionFile(HostMain.RING, 128 << 10);
        regionFile(TicketTaker.REGION, TicketTaker.REGION_BYTES);
        for (Place place : Place.values()) {
            start(place);
        }
        for (Jvm party : parties.values()) {
            party.await("ready");
        }
    }

    private void start(Place place) throws IOException {
        List<String> there = network.enter(place);
        String lease = Long.toString(LEASE.toMillis());
        String timeout = Long.toString(CLIENTS_TIMEOUT.toMillis());
        String worker = place.workerAddress();
        parties.put(
                place,
                switch (place) {
                    case WORKER ->
                        Jvm.brief(sandbox, there, WorkerMain.class, "0.0.0.0:" + Namespaces.CONTROL_PORT, lease);
                    case INITIATOR -> Jvm.brief(sandbox, there, ProducerMain.class, worker, timeout);
                    case HOST ->
                        Jvm.brief(
                                sandbox,
                                there,
                                HostMain.class,
                                worker,
                                timeout,
                                "words",
                                "table",
                                "log",
                                TicketTaker.REGION,
                                HostMain.RING);
                });
    }

    private void inflict(Fault fault) throws Exception {
        Place place = fault.place;
        int earlierWaits = waits().size();
        switch (fault.kind) {
            case SHORT_CUT, LONG_CUT -> network.cut(place);
            case DATA_CUT -> network.cutDataPorts(place);
            case KILL -> {
                requireWell(place);
                assertThat(parties.get(place).isAlive()).isTrue();
                parties.get(place).close();
            }
        }
        // The length of a cut is the fault itself, and no wait for something to happen.
        if (fault.kind == Kind.SHORT_CUT) {
            Thread.sleep(random.nextLong(LEASE.toMillis() / 10, LEASE.toMillis() * 2 / 3));
        } else if (fault.kind != Kind.KILL) {
            Thread.sleep(LEASE.plusMillis(random.nextLong(100, 400)));
        }
        if (fault.kind != Kind.SHORT_CUT && !fault.equals(new Fault(Kind.KILL, Place.INITIATOR))) {
            awaitTimeout(earlierWaits, reason(fault));
        }
        if (place != Place.WORKER) {
            awaitCounting(place == Place.HOST ? Bystander.PRODUCER : Bystander.HOST);
        }
        if (fault.kind == Kind.KILL) {
            start(place);
            parties.get(place).await("ready");
        } else {
            network.heal(place);
        }
    }

    private static String reason(Fault fault) {
        if (fault.place == Place.HOST) {
            return NOT_EXPOSED;
        }
        return fault.kind == Kind.DATA_CUT ? "must allow the data ports" : UNREACHABLE;
    }

    private List<String> waits() throws IOException {
        return parties.get(Place.INITIATOR).linesStarting("waited: timed out after 200ms waiting for flush");
    }

    /** The fault lasts until this returns, so nothing but its deadline can have ended the producer's wait. */
    private void awaitTimeout(int earlierWaits, String reason) {
        eventually()
                .pollInterval(BRIEF)
                .untilAsserted(
                        () -> assertThat(waits().stream().skip(earlierWaits)).anyMatch(wait -> wait.contains(reason)));
    }

    private void awaitCounting(int offset) {
        long before = counts.counter(offset);
        eventually().alias("the second target flows").until(() -> counts.counter(offset) > before + 3);
    }

    private void awaitFlow(Auditor auditor) throws Exception {
        long goal = auditor.logged() + STEPS_BETWEEN_FAULTS + random.nextInt(STEPS_BETWEEN_FAULTS);
        eventually().pollInterval(BRIEF).until(() -> {
            for (Place place : parties.keySet()) {
                requireWell(place);
            }
            return auditor.logged() > goal;
        });
        awaitCounting(Bystander.PRODUCER);
        awaitCounting(Bystander.HOST);
    }

    private void requireWell(Place place) throws IOException {
        assertThat(parties.get(place).complaints())
                .as("what the %s has logged", place)
                .allMatch(line -> line.contains("WARN") && line.contains(NOT_EXPOSED));
    }
}
