package io.rdmo.it.simulator;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Cause;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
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

    private final Map<Integer, byte[]> regions = new HashMap<>();
    private final Map<Long, NavigableMap<Long, Cause>> refusals = new HashMap<>();
    private final List<Store> stores = new ArrayList<>();
    private final List<Appended> appends = new ArrayList<>();
    private FakeRegions view;

    /** Forgets the stores and appends so far. The next requests see those regions. */
    void startGroup(FakeRegions regionsSeen) {
        view = regionsSeen;
        stores.clear();
        appends.clear();
    }

    List<Store> stores() {
        return stores;
    }

    List<Appended> appends() {
        return appends;
    }

    /** Runs one request, and returns why it was refused, or null. */
    Cause run(Initiator initiator, long sequence) {
        Initiator.Sent sent = initiator.sent(sequence);
        boolean untold = refusals(initiator).higherKey(sent.told()) != null;
        Cause cause = initiator.queue().isLost(sequence) ? Cause.MALFORMED : run(sent.call(), untold);
        if (cause != null) {
            refusals(initiator).put(sequence, cause);
        }
        return cause;
    }

    /** Every refusal so far, by sequence. */
    NavigableMap<Long, Cause> refusals(Initiator initiator) {
        return refusals.computeIfAbsent(initiator.id(), _ -> new TreeMap<>());
    }

    /** A region's bytes, not a copy. */
    byte[] bytes(int generation) {
        return regions.computeIfAbsent(generation, _ -> new byte[Catalogue.REGION_BYTES]);
    }

    /** The owner's write. */
    void overwrite(int generation, long offset, String payload) {
        System.arraycopy(Call.bytes(payload), 0, bytes(generation), (int) offset, payload.length());
    }

    private void store(int generation, long offset, String payload) {
        overwrite(generation, offset, payload);
        stores.add(new Store(generation, offset, payload));
    }

    private Cause run(Call call, boolean untold) {
        return switch (call) {
            case Call.Fenced(Call.Flush _), Call.Flush _ -> null;
            case Call.Fenced(Call inner) -> untold ? Cause.FENCE_BROKEN : run(inner, false);
            case Call.Append(AppendOperands pointer, String payload) -> append(pointer, payload);
            case Call.Scatter scatter -> scatter(scatter);
        };
    }

    private Cause append(AppendOperands pointer, String payload) {
        long place = pointer.pointerOffset();
        Cause cause = checkLive(pointer.pointerRegion());
        cause = cause != null ? cause : checkLive(pointer.dataRegion());
        cause = cause != null ? cause : checkRange(pointer.pointerRegion(), place, Long.BYTES);
        cause = cause != null || place % Long.BYTES == 0 ? cause : Cause.MISALIGNED;
        cause = cause != null ? cause : checkRange(pointer.dataRegion(), pointer.base(), pointer.capacity());
        if (cause != null) {
            return cause;
        }
        long tail = ByteBuffer.wrap(bytes(pointer.pointerRegion()))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong((int) place);
        if (tail < 0 || tail > pointer.capacity() || tail + payload.length() > pointer.capacity()) {
            return Cause.REGION_FULL;
        }
        long start = pointer.base() + tail;
        boolean overlaps = Math.max(start, place) < Math.min(start + payload.length(), place + Long.BYTES);
        if (overlaps && pointer.pointerRegion() == pointer.dataRegion()) {
            return Cause.OVERLAPS_POINTER;
        }
        store(pointer.dataRegion(), start, payload);
        store(pointer.pointerRegion(), place, Call.word(tail + payload.length()));
        appends.add(new Appended(pointer, tail, payload.length()));
        return null;
    }

    private Cause scatter(Call.Scatter scatter) {
        for (Call.Entry entry : scatter.entries()) {
            Cause cause = checkLive(entry.region());
            int length = entry.payload().length();
            cause = cause != null ? cause : checkRange(entry.region(), entry.offset(), length);
            if (cause != null) {
                return cause;
            }
        }
        scatter.entries().forEach(entry -> store(entry.region(), entry.offset(), entry.payload()));
        return null;
    }

    private Cause checkLive(int generation) {
        if (generation >= view.unseenFrom()) {
            throw Promise.ORDER.broken("a request did not wait for region " + generation + " to be surveyed");
        }
        if (find(view, generation) != null) {
            return null;
        }
        return view.replaced().contains(generation) ? Cause.STALE_REGION : Cause.UNKNOWN_REGION;
    }

    private Cause checkRange(int generation, long offset, long length) {
        RegionShape region = find(view, generation);
        if (region.kind() != RegionShape.Kind.PLAIN) {
            return Cause.WRONG_KIND;
        }
        long size = region.size();
        boolean inside = offset >= 0 && offset <= size && length >= 0 && length <= size && offset + length <= size;
        return inside ? null : Cause.OUT_OF_BOUNDS;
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
