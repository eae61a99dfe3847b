package io.rdmo.simulator;

import static io.rdmo.simulator.Catalogue.RING_CAPACITY;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AppendOperands;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The contract at its plainest: one request at a time, straight onto byte arrays. It shares no code with the ops. */
final class Model {
    /** Bytes that a request put somewhere. */
    record Store(int generation, long offset, String bytes) {
        boolean puts(int region, long place, byte value) {
            long index = place - offset;
            return region == generation
                    && index >= 0
                    && index < bytes.length()
                    && (byte) bytes.charAt((int) index) == value;
        }
    }

    /** An append that was applied, and where in its slice. */
    record Appended(AppendOperands pointer, long tail, int length) {}

    /** An aligned word. */
    record Place(int generation, long offset) {}

    /** A ring's record: the tail before and after it, and its bytes with those of any skip. */
    record Pushed(long from, long to, List<Store> stores) {}

    /** A request with all that it stored, or with endpoint 0 a write of the owner's. Groups count from 0. */
    record Deed(int group, long endpoint, long sequence, List<Store> stores) {}

    /**
     * What a request that asked must be told.
     *
     * @param cause null if it was applied, and MALFORMED if it was lost before it ran and so has no answer
     * @param value the op's value, or that of the word that failed the condition
     */
    record Result(int slot, Status cause, long value) {}

    private final Map<Long, NavigableMap<Long, Result>> results = new HashMap<>();

    /** The value of the request that is running. */
    private long value;

    private boolean hasMetCondition;

    private final List<Deed> deeds = new ArrayList<>();
    private int group = -1;
    private final Map<Integer, byte[]> regionsBeforeGroup = new HashMap<>();
    private final Map<Integer, List<Pushed>> rings = new HashMap<>();
    private final Map<Place, List<Call.Entry>> rows = new HashMap<>();
    private final Set<Place> counters = new HashSet<>();
    private final Map<Integer, byte[]> regions = new HashMap<>();
    private final Map<Long, NavigableMap<Long, Status>> refusals = new HashMap<>();
    private final List<Store> stores = new ArrayList<>();
    private final List<Appended> appends = new ArrayList<>();
    private FakeRegions view;

    /** Forgets what the last group did. The next requests see those regions. */
    void startGroup(FakeRegions regionsSeen) {
        view = regionsSeen;
        group++;
        stores.clear();
        appends.clear();
        rows.clear();
        counters.clear();
        regionsBeforeGroup.clear();
    }

    /** The entries that the group writes under each guard. */
    Map<Place, List<Call.Entry>> rows() {
        return rows;
    }

    /** Whether the group adds to that word. */
    boolean isCounter(Place word) {
        return counters.contains(word);
    }

    /** Every record that the ring has ever had, the oldest first. */
    List<Pushed> records(int ring) {
        return rings.computeIfAbsent(ring, _ -> new ArrayList<>());
    }

    /** The ring's tail if that were its next record. */
    long tailAfter(Call.Push push) {
        long tail = word(bytes(push.ring()), RingLayout.TAIL);
        long lapEnd = (tail / RING_CAPACITY + 1) * RING_CAPACITY;
        int length = recordBytes(push);
        return (tail + length > lapEnd ? lapEnd : tail) + length;
    }

    private static int recordBytes(Call.Push push) {
        return Long.BYTES * (1 + Math.ceilDiv(push.payload().length(), Long.BYTES));
    }

    static long word(byte[] bytes, long offset) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong((int) offset);
    }

    List<Store> stores() {
        return stores;
    }

    List<Appended> appends() {
        return appends;
    }

    /** Runs one request, and returns why it was refused, or null. */
    Status run(Initiator initiator, long sequence) {
        Initiator.Sent sent = initiator.sent(sequence);
        boolean untold = refusals(initiator).higherKey(sent.told()) != null;
        int first = stores.size();
        value = 0;
        Status cause = initiator.queue().isLost(sequence) ? Status.MALFORMED : run(initiator.id(), sent.call(), untold);
        deeds.add(new Deed(group, initiator.id(), sequence, List.copyOf(stores.subList(first, stores.size()))));
        if (cause != null) {
            refusals(initiator).put(sequence, cause);
        }
        if ((sent.call() instanceof Call.Fenced(Call inner) ? inner : sent.call()) instanceof Call.Asking asking) {
            results(initiator).put(sequence, new Result(asking.slot(), cause, value));
        }
        return cause;
    }

    /** Every result so far, by sequence. */
    NavigableMap<Long, Result> results(Initiator initiator) {
        return results.computeIfAbsent(initiator.id(), _ -> new TreeMap<>());
    }

    /** Whether any condition has held. */
    boolean hasMetCondition() {
        return hasMetCondition;
    }

    /** Every refusal so far, by sequence. */
    NavigableMap<Long, Status> refusals(Initiator initiator) {
        return refusals.computeIfAbsent(initiator.id(), _ -> new TreeMap<>());
    }

    /** A region's bytes, not a copy, and then zeros up to the size of the largest. */
    byte[] bytes(int generation) {
        return regions.computeIfAbsent(generation, _ -> new byte[Catalogue.RING_BYTES]);
    }

    byte[] bytesBeforeGroup(int generation) {
        return regionsBeforeGroup.computeIfAbsent(
                generation, _ -> bytes(generation).clone());
    }

    /** The owner's write. */
    void overwrite(int generation, long offset, String payload) {
        deeds.add(new Deed(group, 0, 0, List.of(new Store(generation, offset, payload))));
        put(generation, offset, payload);
    }

    /** All that has happened, in order. */
    List<Deed> deeds() {
        return deeds;
    }

    private void put(int generation, long offset, String payload) {
        System.arraycopy(Call.bytes(payload), 0, bytes(generation), (int) offset, payload.length());
    }

    private void store(int generation, long offset, String payload) {
        regionsBeforeGroup.computeIfAbsent(generation, _ -> bytes(generation).clone());
        put(generation, offset, payload);
        stores.add(new Store(generation, offset, payload));
    }

    private Status run(long endpoint, Call call, boolean untold) {
        return switch (call) {
            case Call.Fenced(Call.Flush _), Call.Flush _ -> null;
            case Call.Fenced(Call inner) -> untold ? Status.FENCE_BROKEN : run(endpoint, inner, false);
            case Call.Append(AppendOperands pointer, String payload) -> append(pointer, payload);
            case Call.Scatter scatter -> scatter(scatter, null);
            case Call.Guarded guarded -> guarded(guarded);
            case Call.Push push -> push(endpoint, push);
            case Call.Add add -> add(add);
            case Call.Asking(int _, Call inner) -> run(endpoint, inner, untold);
            case Call.When when -> runIfMet(endpoint, when);
        };
    }

    private Status runIfMet(long endpoint, Call.When when) {
        Status cause = checkWord(when.region(), when.offset());
        if (cause != null) {
            return cause;
        }
        long found = word(bytes(when.region()), when.offset());
        if (found != when.value()) {
            value = found;
            return Status.CONDITION_FAILED;
        }
        hasMetCondition = true;
        return run(endpoint, when.call(), false);
    }

    static long capacity(AppendOperands pointer, long regionBytes) {
        return pointer.capacity() == AppendOperands.WHOLE_REGION ? regionBytes : pointer.capacity();
    }

    private Status append(AppendOperands pointer, String payload) {
        long place = pointer.pointerOffset();
        Status cause = checkLive(pointer.pointerRegion());
        cause = cause != null ? cause : checkLive(pointer.dataRegion());
        cause = cause != null ? cause : checkWord(pointer.pointerRegion(), place);
        long capacity = cause != null
                ? 0
                : capacity(pointer, find(view, pointer.dataRegion()).size());
        cause = cause != null ? cause : checkRange(pointer.dataRegion(), pointer.base(), capacity);
        if (cause != null) {
            return cause;
        }
        long tail = word(bytes(pointer.pointerRegion()), place);
        if (tail < 0 || tail > capacity || tail + payload.length() > capacity) {
            return Status.REGION_FULL;
        }
        long start = pointer.base() + tail;
        if (covers(Call.entry(pointer.dataRegion(), start, payload), new Place(pointer.pointerRegion(), place))) {
            return Status.OVERLAPS_POINTER;
        }
        store(pointer.dataRegion(), start, payload);
        store(pointer.pointerRegion(), place, Call.word(tail + payload.length()));
        appends.add(new Appended(pointer, tail, payload.length()));
        value = tail;
        return null;
    }

    private static boolean covers(Call.Entry entry, Place word) {
        long end = entry.offset() + entry.payload().length();
        return entry.region() == word.generation
                && Math.max(entry.offset(), word.offset) < Math.min(end, word.offset + Long.BYTES);
    }

    private Status push(long endpoint, Call.Push push) {
        int ring = push.ring();
        Status cause = checkLive(ring);
        if (cause != null || find(view, ring).kind() != RegionShape.Kind.RING) {
            return cause != null ? cause : Status.WRONG_KIND;
        }
        int length = recordBytes(push);
        if (length > RING_CAPACITY / 2) {
            return Status.TOO_LARGE;
        }
        long from = word(bytes(ring), RingLayout.TAIL);
        long to = tailAfter(push);
        int first = stores.size();
        if (to - length != from) {
            store(ring, RingLayout.DATA + from % RING_CAPACITY, Call.word(-1));
        }
        String framed = Call.word(endpoint * (1 << 24) + push.payload().length()) + push.payload();
        store(ring, RingLayout.DATA + (to - length) % RING_CAPACITY, framed + "\0".repeat(length - framed.length()));
        records(ring).add(new Pushed(from, to, List.copyOf(stores.subList(first, stores.size()))));
        store(ring, RingLayout.CLAIM, Call.word(to));
        store(ring, RingLayout.TAIL, Call.word(to));
        value = to;
        return null;
    }

    private Status add(Call.Add add) {
        Status cause = checkWord(add.region(), add.offset());
        if (cause == null) {
            value = word(bytes(add.region()), add.offset());
            store(add.region(), add.offset(), Call.word(value + add.value()));
            counters.add(new Place(add.region(), add.offset()));
        }
        return cause;
    }

    private Status guarded(Call.Guarded guarded) {
        Place guard = new Place(guarded.region(), guarded.offset());
        Status cause = checkWord(guard.generation, guard.offset);
        cause = cause != null ? cause : scatter(guarded.scatter(), guard);
        if (cause == null) {
            long first = word(bytesBeforeGroup(guard.generation), guard.offset);
            long latest = word(bytes(guard.generation), guard.offset);
            store(guard.generation, guard.offset, Call.word(first % 2 == 0 ? first + 1 : first));
            value = latest + (latest % 2 == 0 ? 2 : 1);
            store(guard.generation, guard.offset, Call.word(value));
            rows.computeIfAbsent(guard, _ -> new ArrayList<>())
                    .addAll(guarded.scatter().entries());
        }
        return cause;
    }

    /** The guard may be null. */
    private Status scatter(Call.Scatter scatter, Place guard) {
        for (Call.Entry entry : scatter.entries()) {
            Status cause = checkLive(entry.region());
            int length = entry.payload().length();
            cause = cause != null ? cause : checkRange(entry.region(), entry.offset(), length);
            if (cause != null) {
                return cause;
            }
            if (guard != null && covers(entry, guard)) {
                return Status.OVERLAPS_POINTER;
            }
        }
        scatter.entries().forEach(entry -> store(entry.region(), entry.offset(), entry.payload()));
        return null;
    }

    private Status checkLive(int generation) {
        if (generation >= view.unseenFrom()) {
            throw Promise.ORDER.broken("a request did not wait for region " + generation + " to be surveyed");
        }
        if (find(view, generation) != null) {
            return null;
        }
        return view.replaced().contains(generation) ? Status.STALE_REGION : Status.UNKNOWN_REGION;
    }

    private Status checkWord(int generation, long offset) {
        Status cause = checkLive(generation);
        cause = cause != null ? cause : checkRange(generation, offset, Long.BYTES);
        return cause != null || offset % Long.BYTES == 0 ? cause : Status.MISALIGNED;
    }

    private Status checkRange(int generation, long offset, long length) {
        RegionShape region = find(view, generation);
        if (region.kind() != RegionShape.Kind.PLAIN) {
            return Status.WRONG_KIND;
        }
        long size = region.size();
        boolean inside = offset >= 0 && offset <= size && length >= 0 && length <= size && offset + length <= size;
        return inside ? null : Status.OUT_OF_BOUNDS;
    }

    /** The live region of that generation, or null. */
    static RegionShape find(FakeRegions regions, int generation) {
        for (RegionShape region : regions.live()) {
            if (region.generation() == generation) {
                return region;
            }
        }
        return null;
    }
}
