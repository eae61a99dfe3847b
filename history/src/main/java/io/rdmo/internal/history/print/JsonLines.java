package io.rdmo.internal.history.print;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.internal.history.LocatedGap;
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
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Requests as a script has them, with the findings added. All else is a line with {@code event}, which a send skips. */
public final class JsonLines implements LineFormat {
    private static final int MAX_HEX_BYTES = 64;

    private final RegionNames regions;
    private final Times ran = new Times();
    private final Times enqueued = new Times();

    public JsonLines(RegionNames regions) {
        this.regions = regions;
    }

    @Override
    public void request(RecordedRequest recorded, StringBuilder out) {
        Description description = recorded.describe(regions);
        out.append('{');
        if (description == null) {
            text("event", "malformed", out);
        } else {
            text("op", recorded.op(), out);
            fields(description, out);
        }
        if (recorded.isFenced()) {
            name("fence", out).append(true);
        }
        text("endpoint", recorded.endpoint(), out);
        name("sequence", out).append(recorded.request().sequence());
        text("status", recorded.status(), out);
        text("time", ran.cached(recorded.timeMillis()), out);
        text("enqueued", enqueued.cached(recorded.request().timeMillis()), out);
        text("host", recorded.writer().host(), out);
        name("pid", out).append(recorded.writer().pid());
        effects(recorded.effects(), name("landed", out));
        out.append('}');
    }

    private void fields(Description description, StringBuilder out) {
        for (Part part : description.parts()) {
            switch (part) {
                case RegionRef(int generation) -> text("region", regions.nameOf(generation), out);
                case Value(String name, long value) -> name(name, out).append(value);
                case Payload(MemorySegment bytes) -> payload(bytes.toArray(JAVA_BYTE), out);
                case Nested(String name, Description inner) -> object(inner, name(name, out));
                case Each(String name, List<Description> elements) -> {
                    name(name, out).append('[');
                    elements.forEach(element -> object(element, separate(out)));
                    out.append(']');
                }
            }
        }
    }

    private void object(Description description, StringBuilder out) {
        fields(description, out.append('{'));
        out.append('}');
    }

    private static void payload(byte[] bytes, StringBuilder out) {
        String text = Escapes.text(bytes);
        if (text != null) {
            text("text", text, out);
        } else if (bytes.length <= MAX_HEX_BYTES) {
            name("hex", out).append('"').append(HexFormat.of().formatHex(bytes)).append('"');
        } else {
            name("base64", out)
                    .append('"')
                    .append(Base64.getEncoder().encodeToString(bytes))
                    .append('"');
        }
    }

    private void effects(@Nullable List<Effect> effects, StringBuilder out) {
        if (effects == null) {
            out.append("null");
            return;
        }
        out.append('[');
        for (Effect effect : effects) {
            text("region", regions.nameOf(effect.generation()), separate(out).append('{'));
            name("offset", out).append(effect.offset());
            name("length", out).append(effect.length());
            if (effect.value() != null) {
                name("value", out).append(effect.value());
            }
            out.append('}');
        }
        out.append(']');
    }

    @Override
    public void notice(Notice notice, StringBuilder out) {
        text("event", notice.kind().word(), out.append('{'));
        text("endpoint", notice.endpoint(), out);
        text("time", Times.of(notice.timeMillis()), out);
        LocatedGap gap = notice.gap();
        if (gap != null && gap.endpoint() != null) {
            name("first", out).append(gap.first());
            name("last", out).append(gap.last());
        }
        text("detail", notice.detail(), out);
        out.append('}');
    }

    private static void text(String name, @Nullable String value, StringBuilder out) {
        if (value == null) {
            name(name, out).append("null");
        } else {
            Escapes.quote(value, name(name, out));
        }
    }

    private static StringBuilder name(String name, StringBuilder out) {
        return separate(out).append('"').append(name).append("\":");
    }

    private static StringBuilder separate(StringBuilder out) {
        char last = out.charAt(out.length() - 1);
        return last == '{' || last == '[' ? out : out.append(',');
    }
}
