package io.rdmo.internal.harness;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.AppendOperands;
import io.rdmo.internal.request.Cause;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The contract at its plainest: one request at a time, straight onto byte arrays. It shares no code with the ops. */
public final class Model {
    private final Map<Integer, byte[]> regions = new HashMap<>();
    private final Map<Integer, RegionShape.Kind> kinds = new HashMap<>();
    private final Set<Integer> replaced;
    private final Map<Long, NavigableMap<Long, Cause>> refusals = new HashMap<>();

    public Model(FakeRegions view) {
        for (RegionShape region : view.live()) {
            regions.put(region.generation(), new byte[Math.toIntExact(region.size())]);
            kinds.put(region.generation(), region.kind());
        }
        replaced = view.replaced();
    }

    /** Runs one request, and returns why it was refused, or null. */
    public Cause run(Initiator initiator, long sequence) {
        Initiator.Sent sent = initiator.sent(sequence);
        boolean untold = refusals(initiator).higherKey(sent.told()) != null;
        Cause cause = run(sent.call(), untold);
        if (cause != null) {
            refusals(initiator).put(sequence, cause);
        }
        return cause;
    }

    /** Every refusal so far, by sequence. */
    public NavigableMap<Long, Cause> refusals(Initiator initiator) {
        return refusals.computeIfAbsent(initiator.id(), _ -> new TreeMap<>());
    }

    public byte[] bytes(int generation) {
        return regions.get(generation).clone();
    }

    public void store(int generation, long offset, String payload) {
        System.arraycopy(Call.bytes(payload), 0, regions.get(generation), (int) offset, payload.length());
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
        long tail = ByteBuffer.wrap(regions.get(pointer.pointerRegion()))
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
        if (regions.containsKey(generation)) {
            return null;
        }
        return replaced.contains(generation) ? Cause.STALE_REGION : Cause.UNKNOWN_REGION;
    }

    private Cause checkRange(int generation, long offset, long length) {
        if (kinds.get(generation) != RegionShape.Kind.PLAIN) {
            return Cause.WRONG_KIND;
        }
        int size = regions.get(generation).length;
        boolean inside = offset >= 0 && offset <= size && length >= 0 && length <= size && offset + length <= size;
        return inside ? null : Cause.OUT_OF_BOUNDS;
    }
}
