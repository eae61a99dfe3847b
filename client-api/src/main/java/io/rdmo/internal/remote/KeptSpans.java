package io.rdmo.internal.remote;

import io.rdmo.internal.link.Link;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;

/** The spans that callers keep, which outlive each link's registrations. Only the {@link Uplink}'s owner uses it. */
final class KeptSpans {
    /** The span of one call of {@code keep}. Compared by identity, since two calls may keep the same memory. */
    static final class Span {
        final MemorySegment memory;
        Link.Lent onLink = Link.Lent.NOTHING;

        Span(MemorySegment memory) {
            this.memory = memory;
        }
    }

    private final Set<Span> spans = new HashSet<>();

    /** The spans that the current link does not know yet. */
    private final Queue<Span> fresh = new ArrayDeque<>();

    void add(Span span) {
        spans.add(span);
        fresh.add(span);
    }

    void remove(Span span) {
        fresh.remove(span);
        if (spans.remove(span)) {
            span.onLink.close();
        }
    }

    void keepOn(Link link) {
        for (Span span; (span = fresh.poll()) != null; ) {
            if (span.memory.scope().isAlive()) {
                span.onLink = link.keep(span.memory);
            }
        }
    }

    /** Called when the link has been closed. */
    void forget() {
        spans.forEach(span -> span.onLink = Link.Lent.NOTHING);
        fresh.clear();
        fresh.addAll(spans);
    }
}
