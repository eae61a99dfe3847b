package io.rdmo.simulator;

import static io.rdmo.simulator.Promise.ALL_OR_NOTHING;
import static io.rdmo.simulator.Promise.ENQUEUED_MEANS_KEPT;
import static io.rdmo.simulator.Promise.EXACTLY_ONCE;
import static io.rdmo.simulator.Promise.FENCE;
import static io.rdmo.simulator.Promise.ORDER;
import static io.rdmo.simulator.Promise.OWNERS_WRITES;
import static io.rdmo.simulator.Promise.PAUSE;
import static io.rdmo.simulator.Promise.POWER_LOSS;
import static io.rdmo.simulator.Promise.PUBLICATION;

import io.rdmo.Status;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeJournal;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.StatusCodes;
import io.rdmo.simulator.Model.Place;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * Holds every step to the promises. The engine may choose the order between endpoints, so the referee takes that from
 * the journal, and nothing else. The model runs a group once its record can no longer be lost, and never goes back.
 * The group is then open until it is published, and only an open group may change memory. The exception is the
 * redo after a power cut, which holds its regions' readers off.
 */
final class Referee implements FakeJournal.Listener {
    private final Rig rig;
    private final List<Initiator> initiators;
    private final Catalogue catalogue;
    private final Pauses pauses;
    private final Model model;
    private final Readers readers;

    // By endpoint: the last request that the model has run, and the last that is wholly in memory.
    private final long[] run;
    private final long[] visible;

    /** By endpoint: the last request that was enqueued before the first grow that the worker has not seen. */
    private final long[] beforeGrowth;

    /** The words that the owner has written since the engine last loaded them. */
    private final Map<Place, Long> rewritten = new HashMap<>();

    // The newest record and the regions that it was staged against, until the model has run it.
    private GroupRecord unkept;
    private FakeRegions regionsOfUnkept;

    Referee(Rig rig, List<Initiator> initiators, Catalogue catalogue, Pauses pauses, Model model, Readers readers) {
        this.rig = rig;
        this.initiators = initiators;
        this.catalogue = catalogue;
        this.pauses = pauses;
        this.model = model;
        this.readers = readers;
        run = new long[initiators.size() + 1];
        visible = new long[initiators.size() + 1];
        beforeGrowth = new long[initiators.size() + 1];
        rig.journal().listen(this);
        rig.memory().observe(this::landed);
    }

    @Override
    public void appended(MemorySegment record) {
        unkept = GroupRecord.read(record);
        regionsOfUnkept = catalogue.surveyed();
        for (GroupRecord.After after : unkept.endpoints()) {
            if (pauses.holds(after.endpoint())) {
                throw PAUSE.broken("endpoint " + after.endpoint() + " ran while it was paused");
            }
        }
        for (GroupRecord.Run next : unkept.runs()) {
            if (catalogue.hasUnseenGrowth()
                    && next.firstSequence() > beforeGrowth[(int) next.endpoint()]
                    && (next.status() == StatusCodes.codeOf(Status.OUT_OF_BOUNDS)
                            || next.status() == StatusCodes.codeOf(Status.REGION_FULL))) {
                throw Promise.GROWTH.broken(next + " was judged by a size from before it was enqueued");
            }
        }
        for (GroupRecord.FirstUse word : unkept.words()) {
            Long value = rewritten.remove(new Place(word.generation(), word.offset()));
            if (value != null && value != word.value()) {
                throw OWNERS_WRITES.broken("the engine took " + word + " after the owner wrote " + value);
            }
        }
    }

    @Override
    public void kept() {
        model.startGroup(regionsOfUnkept);
        for (GroupRecord.Run next : unkept.runs()) {
            for (int i = 0; i < next.count(); i++) {
                runInModel(initiators.get((int) next.endpoint() - 1), next.firstSequence() + i, next.status());
            }
        }
        unkept = null;
        for (Model.Store store : model.stores()) {
            rewritten
                    .keySet()
                    .removeIf(word -> word.generation() == store.generation()
                            && word.offset() < store.offset() + store.bytes().length()
                            && store.offset() < word.offset() + Long.BYTES);
        }
    }

    private void runInModel(Initiator initiator, long sequence, int status) {
        int id = (int) initiator.id();
        if (sequence != ++run[id]) {
            throw EXACTLY_ONCE.broken(name(initiator, sequence) + " ran in place of request " + run[id]);
        }
        if (sequence > initiator.enqueued()) {
            throw POWER_LOSS.broken("the journal names " + name(initiator, sequence) + ", which its queue has lost");
        }
        Status cause = model.run(initiator, sequence);
        boolean fenced = initiator.sent(sequence).call() instanceof Call.Fenced && cause != Status.MALFORMED;
        if (fenced && visible[id] != sequence - 1) {
            throw FENCE.broken(name(initiator, sequence) + " started with only " + visible[id] + " visible");
        }
        Status actual = status == GroupRecord.APPLIED ? null : StatusCodes.statusOf(status);
        if (actual != cause) {
            Promise promise = cause == Status.FENCE_BROKEN || actual == Status.FENCE_BROKEN ? FENCE : ORDER;
            throw promise.broken(name(initiator, sequence) + " was refused for " + actual + ", and not for " + cause);
        }
    }

    @Override
    public void published() {
        if (unkept != null) {
            throw POWER_LOSS.broken("a group was published while its record could still be lost");
        }
        checkMemory(ORDER);
        System.arraycopy(run, 0, visible, 0, run.length);
    }

    @Override
    public void redone() {
        checkMemory(POWER_LOSS);
        catalogue.surveyed().live().forEach(region -> readers.checkRing(region.generation()));
    }

    private void landed(int generation, long offset, int length) {
        if (pauses.holds(Action.TARGET)) {
            throw PAUSE.broken("region " + generation + " was written while the target was paused");
        }
        if (rig.journal().owesRedo() && waitsForRedo(generation)) {
            // Nobody may read such a region until the redo is over, when all of it is checked.
            return;
        }
        if (!isGroupOpen()) {
            throw EXACTLY_ONCE.broken("region " + generation + " was written with no group safe in the journal");
        }
        byte[] bytes = rig.memory().load(generation, offset, length);
        for (int i = 0; i < length; i++) {
            if (!isStoredByGroup(generation, offset + i, bytes[i])) {
                throw ALL_OR_NOTHING.broken("no applied request puts " + bytes[i] + " at offset " + (offset + i)
                        + " of region " + generation);
            }
        }
        // A group that is redone has appended only to regions that nobody may read yet.
        if (!rig.journal().owesRedo()) {
            checkPublication();
        }
        readers.checkRows();
        readers.checkRing(generation);
    }

    private boolean waitsForRedo(int generation) {
        return rig.memory().mayDeferForce(generation) && !readers.isRing(generation);
    }

    private boolean isGroupOpen() {
        return unkept == null && !rig.journal().isPublished();
    }

    private boolean isStoredByGroup(int generation, long offset, byte value) {
        for (Model.Store store : model.stores()) {
            if (store.puts(generation, offset, value)) {
                return true;
            }
        }
        return false;
    }

    /** Reads as the target would: each pointer of the open group, then the bytes that it has moved past. */
    private void checkPublication() {
        for (Model.Appended append : model.appends()) {
            AppendOperands pointer = append.pointer();
            Place word = new Place(pointer.pointerRegion(), pointer.pointerOffset());
            // An add or a guard moves a pointer with no promise of what lies below it.
            boolean onlyAppends = !model.isCounter(word) && !model.rows().containsKey(word);
            if (onlyAppends
                    && isLive(pointer.pointerRegion())
                    && isLive(pointer.dataRegion())
                    && rig.tail(pointer) > append.tail()) {
                int start = (int) (pointer.base() + append.tail());
                byte[] seen = rig.memory().load(pointer.dataRegion(), start, append.length());
                if (!Arrays.equals(
                        seen, 0, seen.length, model.bytes(pointer.dataRegion()), start, start + seen.length)) {
                    throw PUBLICATION.broken("the pointer is past " + append + ", whose bytes are not there");
                }
            }
        }
    }

    void checkAnswersAreVisible() {
        for (Initiator initiator : initiators) {
            if (initiator.applied() > visible[(int) initiator.id()]) {
                throw PUBLICATION.broken(name(initiator, initiator.applied()) + " was answered before it was visible");
            }
        }
    }

    /** Call just before a region grows. */
    void noteGrowth() {
        if (!catalogue.hasUnseenGrowth()) {
            initiators.forEach(each -> beforeGrowth[(int) each.id()] = each.enqueued());
        }
    }

    /** The owner's write, in memory and in the model. */
    void rewrite(int generation, long offset, long value) {
        rig.setWord(generation, offset, value);
        model.overwrite(generation, offset, Call.word(value));
        rewritten.put(new Place(generation, offset), value);
    }

    /** Checks that the cut took no published byte that a reader may see, and no request that the journal names. */
    void checkAfterPowerCut() {
        // A record that was neither forced nor spared by the cut is gone.
        unkept = null;
        for (Initiator initiator : initiators) {
            if (initiator.enqueued() < run[(int) initiator.id()]) {
                throw POWER_LOSS.broken(name(initiator, initiator.enqueued() + 1) + " has run, and its queue lost it");
            }
        }
        readers.restartAfterPowerCut();
        if (rig.journal().owesRedo()) {
            // A ring may lack only a group that was never published, whatever has become of the journal's mark.
            boolean wasPublished = Arrays.equals(run, visible);
            checkMemory(POWER_LOSS, region -> !waitsForRedo(region) && (wasPublished || !readers.isRing(region)));
        } else if (isGroupOpen()) {
            checkPublication();
            readers.checkRows();
        } else {
            checkMemory(POWER_LOSS);
        }
    }

    /** Checks that an engine at rest has stored all that it has done. */
    void checkAtRest() {
        for (Initiator initiator : initiators) {
            long expected = run[(int) initiator.id()];
            if (initiator.applied() != expected) {
                throw EXACTLY_ONCE.broken(
                        name(initiator, expected) + " has run, but " + initiator.applied() + " is stored");
            }
            long refused = initiator.queue().stored().refused;
            if (refused != model.refusals(initiator).size()) {
                throw ALL_OR_NOTHING.broken(refused + " refusals are counted for " + model.refusals(initiator));
            }
        }
    }

    /** Takes the answer to a flush, which must name just the refusals that the initiator has not heard of. */
    void takeAnswer(Initiator initiator, long flush) {
        NavigableMap<Long, Status> expected = inLedger(initiator).subMap(initiator.told(), false, flush, true);
        checkReport(initiator.takeAnswer(flush), expected);
    }

    /** The refusals that went to no result. */
    private NavigableMap<Long, Status> inLedger(Initiator initiator) {
        NavigableMap<Long, Status> refusals = new TreeMap<>(model.refusals(initiator));
        refusals.entrySet()
                .removeIf(refusal -> refusal.getValue() != Status.MALFORMED
                        && model.results(initiator).containsKey(refusal.getKey()));
        return refusals;
    }

    /** Checks that all the input has run, and that no refusal was lost or counted twice. */
    void checkDrained(Producer producer) {
        Initiator initiator = producer.initiator;
        if (!producer.hasEnqueuedItsInput() || run[(int) initiator.id()] != initiator.enqueued()) {
            throw ENQUEUED_MEANS_KEPT.broken("endpoint " + initiator.id() + " did not run its producer's input");
        }
        checkReport(initiator.unreported(), inLedger(initiator).tailMap(initiator.told(), false));
        checkMemory(ORDER);
    }

    /** Every refusal so far, by sequence. */
    NavigableMap<Long, Status> refusals(Initiator initiator) {
        return model.refusals(initiator);
    }

    boolean hasWord(int generation, long offset) {
        return isLive(generation)
                && Model.find(catalogue.surveyed(), generation).contains(offset, Long.BYTES);
    }

    private boolean isLive(int generation) {
        return Model.find(catalogue.surveyed(), generation) != null;
    }

    private static void checkReport(Ledger.Entry report, NavigableMap<Long, Status> expected) {
        boolean matches = report == null
                ? expected.isEmpty()
                : report.count() == expected.size()
                        && Map.entry(report.firstSequence(), report.first().status())
                                .equals(expected.firstEntry());
        if (!matches) {
            throw ALL_OR_NOTHING.broken("the report " + report + " stands for the refusals " + expected);
        }
    }

    private void checkMemory(Promise promise) {
        checkMemory(promise, _ -> true);
    }

    private void checkMemory(Promise promise, IntPredicate isChecked) {
        for (RegionShape region : catalogue.surveyed().live()) {
            byte[] expected = Arrays.copyOf(model.bytes(region.generation()), (int) region.size());
            byte[] actual = rig.memory().load(region.generation(), 0, expected.length);
            int offset = Arrays.mismatch(actual, expected);
            if (offset >= 0 && isChecked.test(region.generation())) {
                throw promise.broken("offset " + offset + " of region " + region.generation() + " holds "
                        + actual[offset] + ", and not " + expected[offset]);
            }
        }
    }

    private static String name(Initiator initiator, long sequence) {
        return "request " + sequence + " of endpoint " + initiator.id();
    }
}
