package io.rdmo.simulator;

import io.rdmo.Status;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeQueue;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.simulator.Action.FailLater;
import io.rdmo.simulator.Action.Failure;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** One run of a program: it plays the worker around the engine, and everyone else. Then it drains the target. */
final class Simulation {
    private static final int MAX_TURNS_TO_DRAIN = 10_000;

    /** One look may judge by a head that another endpoint's push has left in the cache. */
    private static final int LOOKS_AFTER_RELEASE = 2;

    private final Program program;
    private final Wiring wiring;
    private final Model model = new Model();
    private final Rig rig;
    private final Catalogue catalogue;
    private final Pauses pauses;
    private final Referee referee;
    private final Readers readers;
    private final Historian historian;
    private final List<Producer> producers = new ArrayList<>();
    private final List<Collector> collectors = new ArrayList<>();
    private final Set<Event> events = EnumSet.noneOf(Event.class);

    /** The fuse is set for the first of these. */
    private final Queue<FailLater> planned = new ArrayDeque<>();

    private int plannedFailuresStruck;
    private boolean powerIsCut;
    private Action.Release laterRelease;
    private int stepsToLaterRelease;

    /** How often the engine must still look for room and go to sleep, before it has to have noticed a release. */
    private int looksOwed;

    /** What ended the last worker, until this one has come to rest. */
    private Failure recoveringFrom;

    /** Whether this worker's engine has the last survey. */
    private boolean surveyShown;

    Simulation(Program program, Wiring wiring) {
        this.program = program;
        this.wiring = wiring;
        rig = new Rig(program.memory(), program.durability(), program.seed(), wiring);
        catalogue = new Catalogue(rig, program.seed());
        pauses = new Pauses(program.endpoints());
        List<Initiator> initiators = new ArrayList<>();
        while (initiators.size() < program.endpoints()) {
            initiators.add(rig.endpoint());
            producers.add(new Producer(initiators.getLast()));
            collectors.add(new Collector(initiators.getLast(), model, events::add));
        }
        readers = new Readers(rig, catalogue, model, events::add);
        referee = new Referee(rig, initiators, catalogue, pauses, model, readers);
        historian = new Historian(rig, initiators, model, new Random(program.seed()), events::add);
        rig.fuse().observe(this::atEachStep);
        rig.whileDown(this::whileDown);
    }

    /** Returns the first promise that was broken, or null. */
    Violation run() {
        try {
            program.actions().forEach(this::perform);
            drain();
            collectors.forEach(Collector::noteFences);
            note(Event.CONDITION_HELD, model.hasMetCondition());
            historian.check(catalogue.surveyed().live());
            return null;
        } catch (Violation violation) {
            return violation;
        } catch (IOException | RuntimeException | AssertionError e) {
            return new Violation(Promise.PROGRESS, "the engine stopped with " + e, e);
        }
    }

    Set<Event> events() {
        return events;
    }

    Set<Status> causesOfRefusals() {
        Set<Status> causes = EnumSet.noneOf(Status.class);
        producers.forEach(
                producer -> causes.addAll(referee.refusals(producer.initiator).values()));
        return causes;
    }

    int plannedFailuresStruck() {
        return plannedFailuresStruck;
    }

    private void perform(Action action) {
        switch (action) {
            case Action.Work(int turns) -> work(turns);
            case Action.Send send ->
                producer(send.endpoint())
                        .send(send.calls().stream().map(catalogue::lookUp).toList(), send.fate());
            case Action.TakeAnswer(int endpoint) -> takeAnswer(producer(endpoint));
            case Action.Collect(int endpoint, int results, boolean oldestFirst) -> {
                if (!rig.journal().owesRedo()) {
                    collectors.get(endpoint - 1).collect(results, oldestFirst);
                }
            }
            case Action.Fail(Failure failure) -> fail(failure);
            case FailLater later -> plan(later);
            case Action.LoseConnection _ -> loseConnection();
            case Action.Pause(int endpoint, boolean paused) -> pauses.ask(endpoint, paused);
            case Action.Rewrite(int region, long offset, long value) ->
                rewrite(catalogue.generation(region), offset, value);
            case Action.Release release -> release(release);
            case Action.ReleaseLater(Action.Release release, int steps) -> {
                laterRelease = release;
                stepsToLaterRelease = steps;
            }
            case Action.CreateReader(int ring, int reader, boolean atTail) -> {
                readers.create(catalogue.generation(ring), reader, atTail);
                looksOwed = LOOKS_AFTER_RELEASE;
            }
            case Action.DropReader(int ring, int reader) -> {
                readers.drop(catalogue.generation(ring), reader);
                looksOwed = LOOKS_AFTER_RELEASE;
            }
            case Action.Grow(int region, int bytes) -> {
                note(Event.GROWTH_UNDER_BACKLOG, backlogBytes() > 0);
                referee.noteGrowth();
                catalogue.grow(region, bytes);
            }
            case Action.LookForRoom _ -> rig.engine().lookForRoom();
            case Action.Drop(int region) -> catalogue.drop(region);
            case Action.Make(int region) -> catalogue.make(region);
            case Action.Survey _ -> whenAtRest(this::survey);
            case Action.Withhold(int endpoint, boolean withheld) ->
                queue(endpoint).setWithheld(withheld);
            case Action.Rejoin(int endpoint) -> whenAtRest(() -> rig.rejoin(producer(endpoint).initiator));
            case Action.LoseUnread(int endpoint, int batches) ->
                note(Event.GAP, queue(endpoint).lose(queue(endpoint).firstUnopened(), batches));
            case Action.LoseCurrent(int endpoint, int batches) ->
                whenAtRest(() -> loseCurrent(queue(endpoint), batches));
            case Action.Retain(int groups) -> retain(groups);
        }
    }

    /** Runs the worker's loop, and returns whether it came to sleep within those turns. */
    private boolean work(int turns) {
        for (int turn = 0; turn < turns; turn++) {
            // A worker that has just replaced one that died between groups must learn of the pauses before it works.
            boolean hasDied = rig.engine().isAtRest() && !rig.attempt(this::supervise);
            if (hasDied || rig.step()) {
                continue;
            }
            if (looksOwed == 0 || !rig.engine().waitsForRoom()) {
                checkNothingCanRun();
                return true;
            }
            looksOwed--;
            rig.engine().lookForRoom();
        }
        return false;
    }

    private void atEachStep() {
        referee.checkAnswersAreVisible();
        collectors.forEach(Collector::check);
        if (laterRelease != null && stepsToLaterRelease-- == 0) {
            release(laterRelease);
            laterRelease = null;
        }
    }

    /** Returns whether there was any record to release. */
    private boolean release(Action.Release release) {
        boolean moved = readers.release(catalogue.generation(release.ring()), release.reader(), release.records());
        looksOwed = moved ? LOOKS_AFTER_RELEASE : looksOwed;
        return moved;
    }

    /** What a worker does between groups. */
    private void supervise() {
        referee.checkAtRest();
        recoveringFrom = null;
        if (!surveyShown) {
            rig.engine().setRegions(wiring.connect(Regions.class, catalogue.forEngine()));
            surveyShown = true;
        }
        pauses.confirm(rig.engine());
    }

    private void survey() {
        surveyShown &= catalogue.isSurveyed();
        catalogue.survey();
    }

    private void checkNothingCanRun() {
        if (!rig.engine().isAtRest()) {
            if (producers.stream()
                    .noneMatch(producer -> producer.initiator.queue().isWithheld())) {
                throw Promise.PROGRESS.broken("the engine sleeps in the middle of a group");
            }
            return;
        }
        for (Producer producer : producers) {
            Initiator initiator = producer.initiator;
            boolean mayWait = pauses.holds(initiator.id()) || initiator.queue().isWithheld() || !catalogue.isSurveyed();
            if (mayWait) {
                continue;
            }
            int fullRing = fullRing(producer.nextPush());
            if (fullRing == 0 && (initiator.applied() != initiator.enqueued() || initiator.backlogBytes() != 0)) {
                throw Promise.PROGRESS.broken("the engine sleeps on the backlog of endpoint " + initiator.id());
            }
            if (initiator.queue().fullRing() != fullRing
                    || (fullRing != 0 && !rig.engine().waitsForRoom())) {
                throw Promise.PROGRESS.broken("endpoint " + initiator.id() + " waits for ring " + fullRing
                        + ", and is said to wait for " + initiator.queue().fullRing());
            }
        }
    }

    /** The ring that a push has to wait for, or 0. It waits too if another endpoint's push has no room there. */
    private int fullRing(Call.Push push) {
        for (int i = 0; push != null && i < producers.size(); i++) {
            Call.Push first = producers.get(i).nextPush();
            if (first != null && first.ring() == push.ring() && !pauses.holds(i + 1L) && readers.hasNoRoomFor(first)) {
                events.add(readers.hasNoRoomFor(push) ? Event.PUSH_STALLED : Event.PUSH_STALLED_BEHIND_A_LARGER);
                return push.ring();
            }
        }
        return 0;
    }

    private void drain() {
        pauses.resumeAll();
        for (int turn = 0; turn < MAX_TURNS_TO_DRAIN; turn++) {
            // Failures that are still planned strike here, and a power cut gives the producers more to do.
            for (Producer producer : producers) {
                producer.initiator.queue().setWithheld(false);
                producer.catchUp();
            }
            whenAtRest(this::survey);
            if (work(1) && !releaseAny(Catalogue.RING) && !releaseAny(Catalogue.OTHER_RING)) {
                referee.checkAtRest();
                producers.forEach(referee::checkDrained);
                if (rig.engine().waitsForRoom()) {
                    throw Promise.PROGRESS.broken("the engine waits for room, and no request is left");
                }
                return;
            }
        }
        throw Promise.PROGRESS.broken("the engine is still busy after " + MAX_TURNS_TO_DRAIN + " turns");
    }

    private boolean releaseAny(int ring) {
        return IntStream.range(0, Readers.NAMED).anyMatch(reader -> release(new Action.Release(ring, reader, 2)));
    }

    private void fail(Failure failure) {
        powerIsCut = failure == Failure.POWER_CUT;
        rig.restart();
    }

    private void plan(FailLater later) {
        planned.add(later);
        if (planned.size() == 1) {
            rig.fuse().blowAfter(later.steps());
        }
    }

    private void whileDown() {
        if (rig.fuse().crashes() > 0) {
            plannedFailuresStruck++;
            powerIsCut = planned.remove().failure() == Failure.POWER_CUT;
            rig.fuse()
                    .blowAfter(
                            planned.stream().limit(1).mapToInt(FailLater::steps).toArray());
        }
        boolean groupIsOpen = !rig.journal().isPublished();
        note(Event.KILL, !powerIsCut);
        note(
                Event.GROWING_BATCH,
                producers.stream().anyMatch(each -> each.initiator.queue().growths() > 0));
        note(Event.FAILURE_IN_REDO, rig.journal().owesRedo());
        note(Event.FAILURE_UNDER_ODD_GUARD, groupIsOpen && readers.seesOddGuard());
        note(Event.FAILURE_IN_OPEN_GROUP, groupIsOpen);
        note(Event.FAILURE_IN_RECOVERY, recoveringFrom != null && groupIsOpen);
        note(Event.POWER_CUT_IN_RECOVERY_FROM_KILL, powerIsCut && recoveringFrom == Failure.KILL);
        note(Event.REGION_CHANGED_UNDER_OPEN_GROUP, groupIsOpen && !catalogue.isSurveyed());
        recoveringFrom = powerIsCut ? Failure.POWER_CUT : Failure.KILL;
        if (powerIsCut) {
            cutPower();
        }
        catalogue.survey();
        surveyShown = false;
    }

    private void cutPower() {
        powerIsCut = false;
        long before = backlogBytes();
        rig.cutPower();
        producers.forEach(Producer::die);
        events.add(Event.POWER_CUT);
        note(Event.BATCH_LOST_TO_POWER_CUT, backlogBytes() < before);
        note(Event.REDO_OF_SEVERAL_GROUPS, rig.journal().deferredGroups() > 1);
        note(Event.REDO_BESIDE_A_RINGS_READER, redoHasPushes());
        referee.checkAfterPowerCut();
        collectors.forEach(Collector::check);
    }

    private boolean redoHasPushes() {
        return rig.journal().recordsToRedo().stream()
                .flatMap(record -> GroupRecord.read(record).words().stream())
                .anyMatch(word -> readers.isRing(word.generation()));
    }

    private long backlogBytes() {
        return producers.stream()
                .mapToLong(producer -> producer.initiator.backlogBytes())
                .sum();
    }

    private void loseConnection() {
        if (program.memory() == MemoryKind.DELAYED) {
            note(Event.CONNECTION_LOST_IN_OPEN_GROUP, !rig.engine().isAtRest());
            rig.delayed().loseConnection();
        }
    }

    private void takeAnswer(Producer producer) {
        long flush = producer.answeredFlush();
        // A writer waits only for its own flushes, and those that were sent since a power cut come after the redo.
        if (!rig.journal().owesRedo() && flush > producer.initiator.told() && producer.hasOwnAnswer(flush)) {
            referee.takeAnswer(producer.initiator, flush);
            events.add(Event.ANSWER_TAKEN);
        }
    }

    /** The owner may write a word if each endpoint is paused, or has had a flush answered since it last used it. */
    private void rewrite(int generation, long offset, long value) {
        boolean needsPause = false;
        for (Producer producer : producers) {
            if (producer.mayUse(generation, offset)) {
                if (!pauses.holds(producer.initiator.id())) {
                    return;
                }
                needsPause = true;
            }
        }
        if (referee.hasWord(generation, offset) && isSafeFromRedo(generation, offset)) {
            referee.rewrite(generation, offset, value);
            events.add(needsPause ? Event.REWRITE_WHILE_PAUSED : Event.REWRITE_AFTER_FLUSH);
        }
    }

    /** A pause of all who use the word is enough. Otherwise the owner waits for a sync point, as {@code Pointer.set} does. */
    private boolean isSafeFromRedo(int generation, long offset) {
        if (rig.journal().deferredGroups() == 0
                || producers.stream()
                        .allMatch(each -> pauses.holds(each.initiator.id()) || !each.everUses(generation, offset))) {
            return true;
        }
        boolean hasSynced = rig.engine().isAtRest() && rig.attempt(rig.engine()::makeSyncPoint);
        note(Event.REWRITE_AFTER_DEFERRED_GROUP, hasSynced);
        return hasSynced;
    }

    private void loseCurrent(FakeQueue queue, int batches) {
        note(Event.GAP, queue.lose(queue.stored().position, batches));
        fail(Failure.KILL);
    }

    private void retain(int groups) {
        for (MemorySegment deleted : rig.journal().retain(groups)) {
            GroupRecord.visitEndpoints(
                    deleted,
                    0,
                    deleted.byteSize(),
                    (endpoint, _, position, _) -> queue((int) endpoint).deleteBefore(position));
            events.add(Event.GROUP_DELETED);
        }
    }

    private void whenAtRest(Runnable action) {
        if (rig.engine().isAtRest()) {
            rig.attempt(action);
        }
    }

    private void note(Event event, boolean happened) {
        if (happened) {
            events.add(event);
        }
    }

    private Producer producer(int endpoint) {
        return producers.get(endpoint - 1);
    }

    private FakeQueue queue(int endpoint) {
        return producer(endpoint).initiator.queue();
    }
}
