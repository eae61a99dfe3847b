package io.rdmo.it.simulator;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.harness.FakeQueue;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.harness.Wiring;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Cause;
import io.rdmo.it.simulator.Action.FailLater;
import io.rdmo.it.simulator.Action.Failure;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/** One run of a program: it plays the worker around the engine, and everyone else. Then it drains the target. */
final class Simulation {
    private static final int MAX_TURNS_TO_DRAIN = 10_000;

    private final Program program;
    private final Rig rig;
    private final Catalogue catalogue;
    private final Pauses pauses;
    private final Referee referee;
    private final List<Producer> producers = new ArrayList<>();
    private final Set<Event> events = EnumSet.noneOf(Event.class);

    /** The fuse is set for the first of these. */
    private final Queue<FailLater> planned = new ArrayDeque<>();

    private int plannedFailuresStruck;
    private boolean powerIsCut;

    /** What ended the last worker, until this one has come to rest. */
    private Failure recoveringFrom;

    /** Whether this worker's engine has the last survey. */
    private boolean surveyShown;

    Simulation(Program program, Wiring wiring) {
        this.program = program;
        rig = new Rig(program.memory(), program.durability(), program.seed(), wiring);
        catalogue = new Catalogue(rig);
        pauses = new Pauses(program.endpoints());
        List<Initiator> initiators = new ArrayList<>();
        while (initiators.size() < program.endpoints()) {
            initiators.add(rig.endpoint());
            producers.add(new Producer(initiators.getLast()));
        }
        referee = new Referee(rig, initiators, catalogue, pauses);
        rig.whileDown(this::whileDown);
    }

    /** Returns the first promise that was broken, or null. */
    Violation run() {
        try {
            program.actions().forEach(this::perform);
            drain();
            return null;
        } catch (Violation violation) {
            return violation;
        } catch (RuntimeException | AssertionError e) {
            return new Violation(Promise.PROGRESS, "the engine stopped with " + e, e);
        }
    }

    Set<Event> events() {
        return events;
    }

    Set<Cause> causesOfRefusals() {
        Set<Cause> causes = EnumSet.noneOf(Cause.class);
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
            case Action.Fail(Failure failure) -> fail(failure);
            case FailLater later -> plan(later);
            case Action.LoseConnection _ -> loseConnection();
            case Action.Pause(int endpoint, boolean paused) -> pauses.ask(endpoint, paused);
            case Action.Rewrite(AppendOperands pointer, long value) -> rewrite(catalogue.lookUp(pointer), value);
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
            whenAtRest(this::supervise);
            if (!rig.step()) {
                checkNothingCanRun();
                return true;
            }
        }
        return false;
    }

    /** What a worker does between groups. */
    private void supervise() {
        referee.checkAtRest();
        recoveringFrom = null;
        if (!surveyShown) {
            rig.engine().setRegions(catalogue.surveyed());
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
            if (!mayWait && (initiator.applied() != initiator.enqueued() || initiator.backlogBytes() != 0)) {
                throw Promise.PROGRESS.broken("the engine sleeps on the backlog of endpoint " + initiator.id());
            }
        }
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
            if (work(1)) {
                referee.checkAtRest();
                producers.forEach(referee::checkDrained);
                return;
            }
        }
        throw Promise.PROGRESS.broken("the engine is still busy after " + MAX_TURNS_TO_DRAIN + " turns");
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
        referee.checkAfterPowerCut();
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
        if (flush > producer.initiator.told() && producer.hasOwnAnswer(flush)) {
            referee.takeAnswer(producer.initiator, flush);
            events.add(Event.ANSWER_TAKEN);
        }
    }

    /** The owner may write a word if each endpoint is paused, or has had a flush answered since it last used it. */
    private void rewrite(AppendOperands pointer, long value) {
        boolean needsPause = false;
        for (Producer producer : producers) {
            if (producer.mayUse(pointer.pointerRegion(), pointer.pointerOffset())) {
                if (!pauses.holds(producer.initiator.id())) {
                    return;
                }
                needsPause = true;
            }
        }
        if (referee.isLive(pointer.pointerRegion())) {
            referee.rewrite(pointer, value);
            events.add(needsPause ? Event.REWRITE_WHILE_PAUSED : Event.REWRITE_AFTER_FLUSH);
        }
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
            action.run();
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
