package io.rdmo.simulator;

import static io.rdmo.internal.memory.RingLayout.CLAIM;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static io.rdmo.simulator.Catalogue.RING_BYTES;
import static io.rdmo.simulator.Catalogue.RING_CAPACITY;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.simulator.Model.Place;
import io.rdmo.simulator.Model.Pushed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Those who read the target: each ring's reader and watcher, and the readers of guarded rows. They look at every moment,
 * and at all that they could accept. A ring's reader knows only its head, so it is always as if just restarted.
 */
final class Readers {
    private record Seen(long tail, long claim) {}

    private final Rig rig;
    private final Catalogue catalogue;
    private final Model model;
    private final Consumer<Event> events;
    private final Map<Integer, Seen> lastSeen = new HashMap<>();

    Readers(Rig rig, Catalogue catalogue, Model model, Consumer<Event> events) {
        this.rig = rig;
        this.catalogue = catalogue;
        this.model = model;
        this.events = events;
    }

    /** Releases up to that many records, and returns whether there was any. */
    boolean release(int ring, int records) {
        if (!isRing(ring)) {
            return false;
        }
        long head = rig.word(ring, HEAD);
        long tail = rig.word(ring, TAIL);
        List<Pushed> released = model.records(ring).stream()
                .filter(record -> record.to() > head && record.to() <= tail)
                .limit(records)
                .toList();
        if (released.isEmpty()) {
            return false;
        }
        String newHead = Call.word(released.getLast().to());
        rig.memory().storeUnforced(ring, HEAD, Call.bytes(newHead));
        model.overwrite(ring, HEAD, newHead);
        if (!rig.journal().isPublished()) {
            events.accept(Event.RELEASE_IN_OPEN_GROUP);
        }
        return true;
    }

    boolean hasNoRoomFor(Call.Push push) {
        return isRing(push.ring()) && model.tailAfter(push) - rig.word(push.ring(), HEAD) > RING_CAPACITY;
    }

    /** A release that the cut took is undone: the reader holds those records again. */
    void restartAfterPowerCut() {
        lastSeen.clear();
        for (RegionShape region : catalogue.surveyed().live()) {
            int ring = region.generation();
            if (isRing(ring) && rig.word(ring, HEAD) != Model.word(model.bytes(ring), HEAD)) {
                model.overwrite(ring, HEAD, Call.word(rig.word(ring, HEAD)));
                events.accept(Event.RELEASE_LOST_TO_POWER_CUT);
            }
            checkRing(ring);
        }
    }

    /** Does nothing if the region is no ring. */
    void checkRing(int ring) {
        if (!isRing(ring)) {
            return;
        }
        byte[] bytes = rig.memory().load(ring, 0, RING_BYTES);
        long head = Model.word(bytes, HEAD);
        Seen now = new Seen(Model.word(bytes, TAIL), Model.word(bytes, CLAIM));
        Seen last = lastSeen.getOrDefault(ring, now);
        lastSeen.put(ring, now);
        if (now.tail < last.tail || now.claim < last.claim) {
            throw Promise.PUBLICATION.broken("ring " + ring + " went back from " + last + " to " + now);
        }
        if (now.claim - head > RING_CAPACITY) {
            throw Promise.HELD_RECORDS.broken("ring " + ring + " has " + now + ", over a lap past its head " + head);
        }
        for (Pushed record : model.records(ring).reversed()) {
            if (now.claim - record.from() > RING_CAPACITY) {
                break;
            }
            if (record.to() <= now.tail && !isIn(bytes, record)) {
                Promise promise = record.to() <= head ? Promise.WATCHED_RECORDS : Promise.HELD_RECORDS;
                throw (record.to() > last.tail ? Promise.PUBLICATION : promise)
                        .broken("ring " + ring + " has the head " + head + " and " + now
                                + ", and lacks the record from " + record.from() + " to " + record.to());
            }
        }
        if (now.tail > RING_CAPACITY) {
            events.accept(Event.RING_WRAPPED);
        }
    }

    private static boolean isIn(byte[] bytes, Pushed record) {
        String ring = Call.text(bytes);
        return record.stores().stream().allMatch(store -> ring.startsWith(store.bytes(), (int) store.offset()));
    }

    /** Under an even guard of the open group, a row is all old with its old version, or all new with another. */
    void checkRows() {
        model.rows().forEach((guard, row) -> {
            if (!isLive(guard.generation()) || isOdd(guard)) {
                return;
            }
            long version = rig.word(guard.generation(), guard.offset());
            boolean isOld = version == Model.word(model.bytesBeforeGroup(guard.generation()), guard.offset());
            // An add can take a guard back to where it was.
            boolean mayBeNew = !isOld || model.isCounter(guard);
            if (!(isOld && matches(row, model::bytesBeforeGroup)) && !(mayBeNew && matches(row, model::bytes))) {
                throw Promise.WHOLE_ROWS.broken("the row under " + guard + " is not that of version " + version);
            }
        });
    }

    boolean seesOddGuard() {
        return model.rows().keySet().stream().anyMatch(guard -> isLive(guard.generation()) && isOdd(guard));
    }

    private boolean isOdd(Place guard) {
        return rig.word(guard.generation(), guard.offset()) % 2 != 0;
    }

    private boolean matches(List<Call.Entry> row, IntFunction<byte[]> regions) {
        return row.stream()
                .filter(entry -> isLive(entry.region()))
                .allMatch(entry -> Call.text(regions.apply(entry.region()))
                        .startsWith(
                                rig.read(
                                        entry.region(),
                                        entry.offset(),
                                        entry.payload().length()),
                                (int) entry.offset()));
    }

    private boolean isLive(int generation) {
        return Model.find(catalogue.surveyed(), generation) != null;
    }

    private boolean isRing(int generation) {
        RegionShape region = Model.find(catalogue.surveyed(), generation);
        return region != null && region.kind() == RegionShape.Kind.RING;
    }
}
