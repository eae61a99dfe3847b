package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Registers an operand through a {@link CachedSpan} if one covers it and the limits allow, or else by itself. */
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
                // The owner freed the span without closing it, and the same addresses may be other memory by now.
                span.evict();
            } else if (span.serves(operand, access) && (span.isRegistered() || makeRoom(span.bytes()))) {
                return span;
            }
        }
        return null;
    }

    /** Evicts idle spans until {@code bytes} more fit. Returns false, and evicts nothing, if they can never fit. */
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
