package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Registers operands: through a kept span where one serves and the bounds allow, and otherwise each by itself. */
final class SpanCache {
    private final int mostSpans;
    private final long mostBytes;

    /** Least recently used first. */
    private final SequencedSet<CachedSpan> spans = new LinkedHashSet<>();

    SpanCache(int mostSpans, long mostBytes) {
        this.mostSpans = mostSpans;
        this.mostBytes = mostBytes;
    }

    CachedSpan keep(MemorySegment memory, Access access) {
        access.check(memory);
        CachedSpan span = new CachedSpan(this, memory, access);
        spans.add(span);
        return span;
    }

    void remove(CachedSpan span) {
        spans.remove(span);
    }

    Registration register(Port port, MemorySegment operand, Access access) throws FabricException {
        access.check(operand);
        CachedSpan span = find(operand, access);
        if (span == null) {
            return new Registration(operand, port.register(operand, access.flags(operand)), 0, null);
        }
        spans.addLast(span);
        return span.share(port, operand);
    }

    private @Nullable CachedSpan find(MemorySegment operand, Access access) {
        for (CachedSpan span : spans) {
            if (span.isFreed()) {
                // Its owner broke the promise, and the same addresses may be other memory by now.
                span.evict();
            } else if (span.serves(operand, access) && (span.isRegistered() || makeRoom(span.bytes()))) {
                return span;
            }
        }
        return null;
    }

    /** Evicts nothing unless that makes enough room. */
    private boolean makeRoom(long bytes) {
        if (!fits(bytes, false)) {
            return false;
        }
        for (CachedSpan span : spans) {
            if (span.isRegistered() && span.isIdle() && !fits(bytes, true)) {
                span.evict();
            }
        }
        return true;
    }

    private boolean fits(long bytes, boolean besideIdle) {
        int count = 1;
        long total = bytes;
        for (CachedSpan span : spans) {
            if (span.isRegistered() && (besideIdle || !span.isIdle())) {
                count++;
                total += span.bytes();
            }
        }
        return count <= mostSpans && total <= mostBytes;
    }
}
