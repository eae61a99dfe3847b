package io.rdmo.internal.history.print;

import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.history.RecordedRequest.Effect;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.Description.Each;
import io.rdmo.internal.ops.Description.Nested;
import io.rdmo.internal.ops.Description.Part;
import io.rdmo.internal.ops.Description.Payload;
import io.rdmo.internal.ops.Description.RegionRef;
import io.rdmo.internal.ops.Description.Value;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;

/**
 * Requests for a person to read, with long ones cut short.
 *
 * <pre>
 * 2026-03-01T09:30:00.125Z sensor-7:41 (812@edge) APPLIED append pointer(tails@0) log "hi" -&gt; log@96+2 tails@0=98
 * </pre>
 */
public final class TextLines implements LineFormat {
    private static final int MOST_SHOWN = 4;

    private final RegionNames regions;
    private final Times times = new Times();

    public TextLines(RegionNames regions) {
        this.regions = regions;
    }

    @Override
    public String request(RecordedRequest recorded) {
        StringBuilder out = new StringBuilder(times.cached(recorded.timeMillis())).append(' ');
        out.append(recorded.endpoint()).append(':').append(recorded.request().sequence());
        out.append(Escapes.printable(" (" + recorded.writer() + ") "));
        what(recorded, out.append(recorded.status()).append(' '));
        return out.toString();
    }

    /** Appends what the request asked for, its answer, and where its writes landed. */
    public void what(RecordedRequest recorded, StringBuilder out) {
        out.append(recorded.isFenced() ? "fenced " : "").append(recorded.op());
        Description description = recorded.describe(regions);
        if (description == null) {
            out.append(" that cannot be read");
        } else {
            fields(description, out);
        }
        recorded.found().ifPresent(value -> out.append(" found=").append(value));
        out.append(recorded.request().wantsResult() ? " result" : "");
        recorded.returned().ifPresent(value -> out.append('=').append(value));
        List<Effect> effects = recorded.effects();
        if (effects == null) {
            out.append(" -> unknown");
        } else if (!effects.isEmpty()) {
            some(effects, "", out.append(" ->"), effect -> {
                word(regions.nameOf(effect.generation()), out).append('@').append(effect.offset());
                out.append(effect.value() == null ? "+" + effect.length() : "=" + effect.value());
            });
        }
    }

    private void fields(Description description, StringBuilder out) {
        for (Part part : description.parts()) {
            switch (part) {
                case RegionRef(int generation) -> word(regions.nameOf(generation), out);
                case Value(String name, long value)
                when name.equals("offset") -> out.append('@').append(value);
                case Value(String name, long value) ->
                    word(name, out).append('=').append(value);
                case Payload(MemorySegment bytes) -> Escapes.preview(bytes, word("", out));
                case Nested(String name, Description inner) -> {
                    fields(inner, word(name, out).append('('));
                    out.append(')');
                }
                case Each(String name, List<Description> elements) -> {
                    some(elements, ",", word(name, out).append('('), element -> fields(element, out));
                    out.append(')');
                }
            }
        }
    }

    private static <T> void some(List<T> all, String separator, StringBuilder out, Consumer<T> show) {
        for (int i = 0; i < Math.min(all.size(), MOST_SHOWN); i++) {
            out.append(i > 0 ? separator : "");
            show.accept(all.get(i));
        }
        if (all.size() > MOST_SHOWN) {
            out.append(separator)
                    .append(" and ")
                    .append(all.size() - MOST_SHOWN)
                    .append(" more");
        }
    }

    private static StringBuilder word(String word, StringBuilder out) {
        return out.append(out.isEmpty() || out.charAt(out.length() - 1) == '(' ? "" : " ")
                .append(word);
    }

    @Override
    public String notice(Notice notice) {
        return Times.of(notice.timeMillis()) + " -- " + notice.kind().word() + ": "
                + Escapes.printable(notice.detail());
    }
}
