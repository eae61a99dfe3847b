package io.rdmo.simulator;

import static io.rdmo.internal.memory.RingLayout.CLAIM;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static io.rdmo.simulator.Catalogue.RING_BYTES;
import static io.rdmo.simulator.Catalogue.RING_CAPACITY;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.HeapReaderTable;
import io.rdmo.simulator.Model.Place;
import io.rdmo.simulator.Model.Pushed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Those who read the target: each ring's reader and watcher, and the readers of guarded rows. They look at every moment,
 * and at all that they could accept. A ring's reader knows only what is stored, so it is always as if just restarted.
 */
final class Readers {
    /** How many named readers a ring may have. */
    static final int NAMED = 3;

    private record Seen(long tail, long claim) {}

    /** A ring's named readers, and where each should be. */
    private record Named(HeapReaderTable table, Map<Integer, Long> positions) {}

    private final Map<Integer, Named> named = new HashMap<>();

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

    /** Releases up to that many records, and returns whether the reader or the head has moved. */
    boolean release(int ring, int reader, int records) {
        if (!isRing(ring)) {
            return false;
        }
        long before = head(ring);
        Named readers = attach(ring);
        boolean isNamed = !readers.positions.isEmpty();
        long start = isNamed ? readers.positions.getOrDefault(reader, Long.MAX_VALUE) : before;
        long tail = rig.word(ring, TAIL);
        List<Pushed> released = model.records(ring).stream()
                .filter(record -> record.to() > start && record.to() <= tail)
                .limit(records)
                .toList();
        if (released.isEmpty()) {
            return head(ring) != before;
        }
        long position = released.getLast().to();
        if (isNamed) {
            readers.table.release(reader, position);
            readers.positions.put(reader, position);
            follow(ring, readers);
        } else {
            setHead(ring, position);
        }
        if (head(ring) < position) {
            events.accept(Event.RING_HELD_BY_A_SLOWER_READER);
        }
        return true;
    }

    void create(int ring, int reader, boolean atTail) {
        Named readers = isRing(ring) ? attach(ring) : null;
        if (readers != null && !readers.positions.containsKey(reader)) {
            readers.positions.put(reader, atTail ? rig.word(ring, TAIL) : head(ring));
            readers.table.create(reader, atTail);
            follow(ring, readers);
        }
    }

    void drop(int ring, int reader) {
        Named readers = isRing(ring) ? attach(ring) : null;
        if (readers != null && readers.positions.remove(reader) != null) {
            readers.table.drop(reader);
            follow(ring, readers);
            events.accept(Event.READER_DROPPED);
        }
    }

    private Named attach(int ring) {
        Named readers = named.computeIfAbsent(ring, _ -> new Named(new HeapReaderTable(), new HashMap<>()));
        readers.table.attach(rig.word(ring, HEAD), rig.word(ring, TAIL));
        follow(ring, readers);
        return readers;
    }

    /** Checks the table's positions and head, and stores the head in the ring. */
    private void follow(int ring, Named readers) {
        long slowest = readers.positions.values().stream().min(Long::compare).orElse(Long.MAX_VALUE);
        // Only power loss takes the tail back below every reader, until recovery.
        long expected = slowest > rig.word(ring, TAIL) ? head(ring) : slowest;
        long headWord = readers.table.headWord();
        if (RingLayout.head(headWord) != expected
                || readers.positions.entrySet().stream()
                        .anyMatch(reader -> readers.table.position(reader.getKey()) != reader.getValue())) {
            throw Promise.NAMED_READERS.broken(
                    "ring " + ring + " has the head " + headWord + " for readers at " + readers.positions);
        }
        if (headWord != rig.word(ring, HEAD)) {
            setHead(ring, headWord);
        }
    }

    private void setHead(int ring, long headWord) {
        rig.memory().storeUnforced(ring, HEAD, Call.bytes(Call.word(headWord)));
        model.overwrite(ring, HEAD, Call.word(headWord));
        if (!rig.journal().isPublished()) {
            events.accept(Event.RELEASE_IN_OPEN_GROUP);
        }
    }

    private long head(int ring) {
        return RingLayout.head(rig.word(ring, HEAD));
    }

    boolean hasNoRoomFor(Call.Push push) {
        return isRing(push.ring()) && model.tailAfter(push) - head(push.ring()) > RING_CAPACITY;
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
            if (isRing(ring) && rig.word(ring, TAIL) < Model.word(model.bytesBeforeGroup(ring), TAIL)) {
                throw Promise.POWER_LOSS.broken("ring " + ring + " has lost the records of a group before the last");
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
        long head = head(ring);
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
                if (record.to() <= head
                        && rig.journal().owesRedo()
                        && rig.memory().mayDeferForce(ring)) {
                    // Every watcher has died with the power, and none starts behind the head until the redo is over.
                    continue;
                }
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

    boolean isRing(int generation) {
        RegionShape region = Model.find(catalogue.surveyed(), generation);
        return region != null && region.kind() == RegionShape.Kind.RING;
    }
}
