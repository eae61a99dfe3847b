package io.rdmo.internal.remote;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.CachedSpan;
import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.link.Link;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The spans that callers keep, which outlive each link's registrations. Guarded by the {@link Uplink}'s lock. */
final class KeptSpans {
    /** The span of one call of {@code keep}. Compared by identity, since two calls may keep the same memory. */
    static final class Span {
        final MemorySegment memory;

        @Nullable
        CachedSpan onLink;

        Span(MemorySegment memory) {
            this.memory = memory;
        }
    }

    private final Set<Span> spans = new HashSet<>();

    void add(Span span) {
        spans.add(span);
    }

    void remove(Span span) {
        if (spans.remove(span) && span.onLink != null) {
            span.onLink.close();
        }
    }

    /** Lets the worker read a payload, through a span's registration if one contains it. */
    Registration register(Link link, MemorySegment payload) throws IOException {
        for (Span span : spans) {
            if (span.onLink == null && span.memory.scope().isAlive()) {
                span.onLink = link.adapter().keep(span.memory, Access.REMOTE_READ);
            }
        }
        return link.adapter().register(payload, Access.REMOTE_READ);
    }

    /** Called when the link has been closed. */
    void forget() {
        spans.forEach(span -> span.onLink = null);
    }
}
