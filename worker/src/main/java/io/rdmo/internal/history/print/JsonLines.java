package io.rdmo.internal.history.print;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.internal.history.LocatedGap;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.Remark;
import io.rdmo.internal.history.Seen;
import io.rdmo.internal.history.Seen.Landing;
import io.rdmo.internal.ops.Description;
import io.rdmo.internal.ops.Description.Each;
import io.rdmo.internal.ops.Description.Nested;
import io.rdmo.internal.ops.Description.Part;
import io.rdmo.internal.ops.Description.Payload;
import io.rdmo.internal.ops.Description.Region;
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
    public void request(Seen seen, StringBuilder out) {
        Description description = seen.describe(regions);
        out.append('{');
        if (description == null) {
            text("event", "malformed", out);
        } else {
            text("op", seen.op(), out);
            fields(description, out);
        }
        if (seen.isFenced()) {
            name("fence", out).append(true);
        }
        text("endpoint", seen.endpoint(), out);
        name("sequence", out).append(seen.request().sequence());
        text("status", seen.status(), out);
        text("time", ran.cached(seen.timeMillis()), out);
        text("enqueued", enqueued.cached(seen.request().timeMillis()), out);
        text("host", seen.writer().host(), out);
        name("pid", out).append(seen.writer().pid());
        landed(seen.landed(), name("landed", out));
        out.append('}');
    }

    private void fields(Description description, StringBuilder out) {
        for (Part part : description.parts()) {
            switch (part) {
                case Region(int generation) -> text("region", regions.nameOf(generation), out);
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
        String text = Safe.text(bytes);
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

    private void landed(@Nullable List<Landing> landed, StringBuilder out) {
        if (landed == null) {
            out.append("null");
            return;
        }
        out.append('[');
        for (Landing landing : landed) {
            text("region", regions.nameOf(landing.generation()), separate(out).append('{'));
            name("offset", out).append(landing.offset());
            name("length", out).append(landing.length());
            if (landing.value() != null) {
                name("value", out).append(landing.value());
            }
            out.append('}');
        }
        out.append(']');
    }

    @Override
    public void remark(Remark remark, StringBuilder out) {
        text("event", remark.kind().word(), out.append('{'));
        text("endpoint", remark.endpoint(), out);
        text("time", Times.of(remark.timeMillis()), out);
        LocatedGap gap = remark.gap();
        if (gap != null && gap.endpoint() != null) {
            name("first", out).append(gap.first());
            name("last", out).append(gap.last());
        }
        text("detail", remark.detail(), out);
        out.append('}');
    }

    private static void text(String name, @Nullable String value, StringBuilder out) {
        if (value == null) {
            name(name, out).append("null");
        } else {
            Safe.quote(value, name(name, out));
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
