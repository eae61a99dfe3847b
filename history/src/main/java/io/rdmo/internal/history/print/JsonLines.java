package io.rdmo.internal.history.print;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import java.io.IOException;
import java.io.StringWriter;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Formats requests as script lines, with their outcomes added. Other lines have an {@code event}, which send skips. */
public final class JsonLines implements LineFormat {
    private static final int MAX_HEX_BYTES = 64;
    private static final JsonFactory JSON = new JsonFactory();

    private final RegionNames regions;
    private final Times ran = new Times();
    private final Times enqueued = new Times();

    public JsonLines(RegionNames regions) {
        this.regions = regions;
    }

    @Override
    public String request(RecordedRequest recorded) throws IOException {
        StringWriter line = new StringWriter();
        try (JsonGenerator out = JSON.createGenerator(line)) {
            out.writeStartObject();
            Description description = recorded.describe(regions);
            if (description == null) {
                out.writeStringField("event", "malformed");
            } else {
                out.writeStringField("op", recorded.op());
                fields(description, out);
            }
            if (recorded.isFenced()) {
                out.writeBooleanField("fence", true);
            }
            if (recorded.request().wantsResult()) {
                out.writeBooleanField("result", true);
            }
            out.writeStringField("endpoint", recorded.endpoint());
            out.writeNumberField("sequence", recorded.request().sequence());
            out.writeStringField("status", recorded.status());
            if (recorded.returned().isPresent()) {
                out.writeNumberField("returned", recorded.returned().getAsLong());
            } else if (recorded.found().isPresent()) {
                out.writeNumberField("found", recorded.found().getAsLong());
            }
            out.writeStringField("time", ran.cached(recorded.timeMillis()));
            out.writeStringField("enqueued", enqueued.cached(recorded.request().timeMillis()));
            out.writeStringField("host", recorded.writer().host());
            out.writeObjectField("pid", recorded.writer().pid());
            landed(recorded.effects(), out);
            out.writeEndObject();
        }
        return Escapes.printable(line.toString());
    }

    private void fields(Description description, JsonGenerator out) throws IOException {
        for (Part part : description.parts()) {
            switch (part) {
                case RegionRef(int generation) -> out.writeStringField("region", regions.nameOf(generation));
                case Value(String name, long value) -> out.writeNumberField(name, value);
                case Payload(MemorySegment bytes) -> payload(bytes.toArray(JAVA_BYTE), out);
                case Nested(String name, Description inner) -> {
                    out.writeObjectFieldStart(name);
                    fields(inner, out);
                    out.writeEndObject();
                }
                case Each(String name, List<Description> elements) -> {
                    out.writeArrayFieldStart(name);
                    for (Description element : elements) {
                        out.writeStartObject();
                        fields(element, out);
                        out.writeEndObject();
                    }
                    out.writeEndArray();
                }
            }
        }
    }

    private static void payload(byte[] bytes, JsonGenerator out) throws IOException {
        String text = Escapes.text(bytes);
        if (text != null) {
            out.writeStringField("text", text);
        } else if (bytes.length <= MAX_HEX_BYTES) {
            out.writeStringField("hex", HexFormat.of().formatHex(bytes));
        } else {
            out.writeBinaryField("base64", bytes);
        }
    }

    private void landed(@Nullable List<Effect> effects, JsonGenerator out) throws IOException {
        if (effects == null) {
            out.writeNullField("landed");
            return;
        }
        out.writeArrayFieldStart("landed");
        for (Effect effect : effects) {
            out.writeStartObject();
            out.writeStringField("region", regions.nameOf(effect.generation()));
            out.writeNumberField("offset", effect.offset());
            out.writeNumberField("length", effect.length());
            if (effect.value() != null) {
                out.writeNumberField("value", effect.value());
            }
            out.writeEndObject();
        }
        out.writeEndArray();
    }

    @Override
    public String notice(Notice notice) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("event", notice.kind().word()).put("endpoint", notice.endpoint());
        json.put("time", Times.of(notice.timeMillis()));
        LocatedGap gap = notice.gap();
        if (gap != null && gap.endpoint() != null) {
            json.put("first", gap.first()).put("last", gap.last());
        }
        return Escapes.printable(json.put("detail", notice.detail()).toString());
    }
}
