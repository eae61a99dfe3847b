package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.NamedReader;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.it.tickets.TicketAudit;
import io.rdmo.it.tickets.TicketTaker;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.Seeds;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Kills a worker, four producers, one ring's sole reader and another's named readers over and over, and never touches
 * their files. {@code -Drdmo.kills} and {@code -Drdmo.syncKills} set how often. Each wait has a limit, so a long run
 * needs none of its own.
 */
@Timeout(value = 1, unit = TimeUnit.DAYS)
@Tag("storm")
class KillStormTest {
    private static final int PRODUCERS = OtherOps.PRODUCERS;
    private static final int WORKER = PRODUCERS;
    private static final int READER = PRODUCERS + 1;

    /** The parties from {@link #READER} on. */
    private static final List<String> READERS = List.of(RingConsumer.SOLE, "archive", "index");

    private static final long RETAIN_BYTES = 4 << 20;
    private static final int ROUND = 8_000;
    private static final String AT_A_ROLL = "at a queue roll";

    /** More records than a queue file holds. */
    private static final int FILEFUL = 280_000;

    private static final int QUEUE_FILE_BYTES = 64 << 20;

    /** A group expires whole, and one that is forced may be far larger than what is retained here. */
    private static final int FORCED_GROUP_BYTES = 16 << 20;

    /** Where a kill is aimed. They are dealt like cards, so that a short run has some of each. */
    private enum Aim {
        WORKER_AT_RANDOM,
        WORKER_WITH_A_GUARD_ODD,
        WORKER_AT_A_JOURNAL_ROLL,
        WORKER_IN_A_GROUP_AND_THEN_IN_RECOVERY,
        PRODUCER_AT_RANDOM,
        PRODUCER_AND_THEN_IN_JVM_START,
        PRODUCER_AND_THEN_IN_OPENING,
        PRODUCER_AT_A_QUEUE_ROLL,
        READER_AT_RANDOM,
        ONE_NAMED_READER_AND_THEN_THE_OTHER
    }

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final Random random = new Random(Seeds.next("KillStormTest"));
    private final Jvm[] parties = new Jvm[READER + READERS.size()];
    private final int[] deaths = new int[PRODUCERS];
    private final Map<Integer, RingConsumer.Saved> consumed = new HashMap<>();
    private final long[] goals = new long[PRODUCERS];
    private final long[] acknowledged = new long[PRODUCERS];
    private final Map<String, Integer> tally = new TreeMap<>();
    private Directory store;
    private Control control;
    private Pointer tail;
    private Records records;
    private OtherOps others;
    private RowChecker rows;
    private boolean sync;
    private int kills;

    @Test
    void everyRecordArrivesOnceAndInOrderWhoeverIsKilledAndWhenever() throws Exception {
        storm(Integer.getInteger("rdmo.kills", 14));
    }

    @Test
    void theSameHoldsWhenTheWorkerSyncs() throws Exception {
        sync = true;
        storm(Integer.getInteger("rdmo.syncKills", 4));
    }

    private void storm(int wanted) throws Exception {
        Target target = sandbox.open().target("collector");
        tail = Records.tail(target);
        others = new OtherOps(target);
        rows = sandbox.own(new RowChecker(others));
        target.create(TicketTaker.REGION, TicketTaker.REGION_BYTES);
        READERS.stream().skip(1).forEach(others.broadcast::createReader);
        for (int reader = READER; reader < parties.length; reader++) {
            consumed.put(reader, new RingConsumer.Saved(target, READERS.get(reader - READER)));
        }
        records = new Records(tail);
        store = sandbox.store();
        control = store.target("collector").control();
        for (int party = 0; party < parties.length; party++) {
            start(party);
        }
        List<Aim> deck = new ArrayList<>();
        while (kills < wanted) {
            if (deck.isEmpty()) {
                deck.addAll(List.of(Aim.values()));
                Collections.shuffle(deck, random);
            }
            start(strike(deck.removeLast()));
            records.catchUp();
        }
        load();
        for (int producer = 0; producer < PRODUCERS; producer++) {
            parties[producer].finish();
            checkResumption(producer);
        }

        records.catchUp();
        long total = 0;
        for (int producer = 0; producer < PRODUCERS; producer++) {
            assertThat(records.count(producer)).isEqualTo(goals[producer]);
            total += goals[producer];
        }
        long scatters = checkOtherOps();
        checkTickets(target);
        assertThat(checkReplay()).doesNotContain("log: memory matches in the 0 B");
        Footprint.awaitDiskWithin(sandbox, 3 * RETAIN_BYTES + (sync ? FORCED_GROUP_BYTES : 0));
        parties[WORKER].finish();
        IO.println(
                "sync %s: %d kills %s, %d records, %d MiB, %d journal files, %d of each other op, %d row versions read"
                        .formatted(
                                sync,
                                kills,
                                tally,
                                total,
                                tail.value() >> 20,
                                journalFile(),
                                scatters,
                                rows.versionsSeen()));
    }

    /** All but the readers' own regions must be as the record says. */
    private String checkReplay() {
        String[] regions = sandbox.open().target("collector").regions().stream()
                .map(Region::name)
                .filter(name -> !name.startsWith("consumed-"))
                .toArray(String[]::new);
        return Replays.assertMatch(sandbox.directory(), "collector", regions);
    }

    private void checkTickets(Target target) {
        TicketAudit audit = TicketAudit.require(target, sandbox.file(""), deaths);
        IO.println(audit);
        if (tally.containsKey(AT_A_ROLL)) {
            assertThat(audit.inherited()).isPositive();
            assertThat(audit.growths()).isPositive();
        }
    }

    /** Returns how many there were of each. */
    private long checkOtherOps() throws Exception {
        for (int reader : consumed.keySet()) {
            parties[reader].finish();
        }
        assertThat(others.broadcast.readers()).extracting(NamedReader::lagBytes).containsExactly(0L, 0L);
        long total = 0;
        for (int producer = 0; producer < PRODUCERS; producer++) {
            long each = OtherOps.countAmong(goals[producer]);
            for (RingConsumer.Saved saved : consumed.values()) {
                assertThat(saved.counts()[producer]).as("pushes consumed").isEqualTo(each);
            }
            assertThat(others.addsOf(producer)).as("adds").isEqualTo(each);
            total += each;
        }
        assertThat(others.addsOfAll()).as("adds to the shared counter").isEqualTo(total);
        rows.close();
        assertThat(rows.sweep()).as("rows that cannot be read").isZero();
        assertThat(rows.scatters()).as("guarded scatters").isEqualTo(total);
        return total;
    }

    /** Returns the party that it leaves dead. */
    private int strike(Aim aim) throws Exception {
        int producer = random.nextInt(PRODUCERS);
        return switch (aim) {
            case WORKER_AT_RANDOM -> {
                loadWorker();
                dither(2_000);
                yield kill(WORKER);
            }
            case WORKER_WITH_A_GUARD_ODD -> {
                loadWorker();
                watch(() -> others.isAGuardOdd() || isAllApplied());
                yield kill(WORKER);
            }
            case WORKER_AT_A_JOURNAL_ROLL -> {
                // A new file sets retention going.
                loadWorker();
                int file = journalFile();
                watch(() -> journalFile() != file || isAllApplied());
                dither(2_000);
                yield kill(WORKER);
            }
            case WORKER_IN_A_GROUP_AND_THEN_IN_RECOVERY -> {
                start(killInAGroup());
                long entry = control.newestEntry();
                watch(store::hasWorker);
                long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(random.nextInt(400));
                watch(() -> System.nanoTime() - end > 0 || control.newestEntry() != entry);
                kill(WORKER);
                if (control.isGroupOpen() && control.newestEntry() == entry) {
                    count("worker before its recovery had ended");
                }
                yield WORKER;
            }
            case PRODUCER_AT_RANDOM -> killUnderLoad(producer);
            case PRODUCER_AND_THEN_IN_JVM_START -> {
                start(killUnderLoad(producer));
                dither(300_000);
                yield kill(producer);
            }
            case PRODUCER_AND_THEN_IN_OPENING -> {
                start(killUnderLoad(producer));
                watch(endpoint(producer)::hasWriter);
                dither(800_000);
                yield kill(producer);
            }
            case PRODUCER_AT_A_QUEUE_ROLL -> killAtARoll(producer);
            case READER_AT_RANDOM -> killReader(READER);
            case ONE_NAMED_READER_AND_THEN_THE_OTHER -> {
                int first = random.nextInt(2);
                start(killReader(READER + 1 + first));
                yield killReader(READER + 2 - first);
            }
        };
    }

    private int killReader(int reader) throws Exception {
        parties[reader].await("from ");
        long mark = consumed.get(reader).position() + random.nextInt(64 << 10);
        load();
        watch(() -> consumed.get(reader).position() > mark);
        return kill(reader);
    }

    private int killInAGroup() throws Exception {
        loadWorker();
        watch(() -> control.isGroupOpen() || isAllApplied());
        return kill(WORKER);
    }

    private int killUnderLoad(int producer) throws Exception {
        parties[producer].await("from ");
        try (Counters counters = endpoint(producer).counters()) {
            long mark = goals[producer] + random.nextInt(ROUND / 2);
            load();
            watch(() -> counters.tail().checkpoint() > mark);
        }
        return kill(producer);
    }

    private int killAtARoll(int producer) throws Exception {
        parties[producer].await("from ");
        try (Counters counters = endpoint(producer).counters()) {
            int file = counters.newestFile();
            long mark = Position.of(file, QUEUE_FILE_BYTES - random.nextInt(1, 512 << 10));
            parties[producer].tell(goals[producer] += FILEFUL);
            watch(() -> counters.tail().end() > mark);
            dither(3_000);
        }
        count(AT_A_ROLL);
        return kill(producer);
    }

    private void load() throws IOException {
        for (int producer = 0; producer < PRODUCERS; producer++) {
            parties[producer].tell(goals[producer] += random.nextInt(ROUND / 2, ROUND));
        }
    }

    /** Returns once the worker is some way into new work. */
    private void loadWorker() throws Exception {
        parties[WORKER].await("ready");
        long mark = tail.value() + random.nextInt(2 << 20);
        load();
        watch(() -> tail.value() > mark);
    }

    private boolean isAllApplied() {
        long wanted = 0;
        for (int producer = 0; producer < PRODUCERS; producer++) {
            wanted += Records.bytes(goals[producer]);
        }
        return tail.value() >= wanted;
    }

    private void start(int party) throws IOException {
        if (party == WORKER) {
            parties[party] = Jvm.brief(sandbox, WorkerMain.class, "" + RETAIN_BYTES, "" + sync);
        } else if (party >= READER) {
            parties[party] = Jvm.brief(sandbox, RingConsumer.class, READERS.get(party - READER));
        } else {
            parties[party] = Jvm.brief(sandbox, Producer.class, "" + party, "mixed");
            parties[party].tell(goals[party]);
        }
    }

    private int kill(int party) throws IOException {
        parties[party].kill();
        kills++;
        boolean hadStarted = !parties[party]
                .linesStarting(party == WORKER ? "ready" : "from ")
                .isEmpty();
        String who =
                party == WORKER ? "worker" : party >= READER ? READERS.get(party - READER) + " reader" : "producer";
        count(party < PRODUCERS ? who + " " + party : who);
        if (!hadStarted) {
            count(who + " in start-up");
        }
        if (party < PRODUCERS) {
            deaths[party]++;
            checkResumption(party);
        } else if (party == WORKER && control.isGroupOpen()) {
            count("worker with a group open");
            checkReplay();
            if (rows.sweep() > 0) {
                count("worker with a guard odd");
            }
        }
        return party;
    }

    /** A producer would send a lost batch again, so the log alone cannot show that enqueued means kept. */
    private void checkResumption(int producer) throws IOException {
        for (String line : parties[producer].linesStarting("from ")) {
            assertThat(Long.parseLong(line.substring("from ".length())))
                    .as("the checkpoint of producer %d", producer)
                    .isGreaterThanOrEqualTo(acknowledged[producer]);
        }
        for (String line : parties[producer].linesStarting("sent ")) {
            acknowledged[producer] = Long.parseLong(line.substring("sent ".length(), line.indexOf('.')));
        }
    }

    private void count(String what) {
        tally.merge(what, 1, Integer::sum);
    }

    private EndpointStore endpoint(int producer) throws IOException {
        return store.target("collector").endpoint("producer-" + producer);
    }

    private int journalFile() {
        return Position.file(control.newestEntry());
    }

    /** Moves a kill by a random time. Nothing depends on how long that turns out to be. */
    private void dither(int atMostMicros) {
        LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(random.nextInt(atMostMicros)));
    }

    /** Looks far more often than Awaitility can, as a group lasts well under a millisecond. */
    private void watch(Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                List<String> reports = new ArrayList<>();
                for (Jvm party : parties) {
                    reports.add(party.errors());
                }
                throw new AssertionError("the load has stopped after " + kills + " kills: " + reports);
            }
            LockSupport.parkNanos(20_000);
        }
    }
}
