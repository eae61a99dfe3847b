package io.rdmo.internal.harness;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.word;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** One line of doca.jsonl. Its regions have the generations 1, 2 and so on, in the order listed. */
public record DocaVector(String name, List<Region> regions, List<Call.Entry> init, List<Call> calls) {
    public record Region(int size, String expectedHex) {}

    public static List<DocaVector> readAll() throws IOException {
        List<DocaVector> vectors = new ArrayList<>();
        try (InputStream lines = DocaVector.class.getResourceAsStream("/doca.jsonl");
                JsonParser json = new JsonFactory().createParser(lines)) {
            while (json.nextToken() != null) {
                vectors.add(of((Map<?, ?>) readValue(json)));
            }
        }
        return vectors;
    }

    @Override
    public String toString() {
        return name;
    }

    private static DocaVector of(Map<?, ?> line) {
        Map<Object, RegionShape> shapes = new HashMap<>();
        List<Region> regions = new ArrayList<>();
        for (Map<?, ?> region : objects(line, "regions")) {
            String expected = (String) ((Map<?, ?>) line.get("expect")).get(region.get("name"));
            long size = (Long) region.get("size");
            regions.add(new Region((int) size, expected));
            shapes.put(region.get("name"), new RegionShape(regions.size(), size, RegionShape.Kind.PLAIN));
        }
        List<Call.Entry> init = objects(line, "init").stream()
                .map(each -> entryOf(each, shapes, word((Long) each.get("u64"))))
                .toList();
        List<Call> calls =
                objects(line, "ops").stream().map(op -> callOf(op, shapes)).toList();
        return new DocaVector((String) line.get("name"), regions, init, calls);
    }

    private static Call callOf(Map<?, ?> op, Map<Object, RegionShape> shapes) {
        Call call = switch ((String) op.get("op")) {
            case "flush" -> FLUSH;
            case "scatter" ->
                new Call.Scatter(objects(op, "entries").stream()
                        .map(each -> entryOf(each, shapes, payloadOf(each)))
                        .toList());
            case "append" -> {
                Call.Entry place = entryOf((Map<?, ?>) op.get("pointer"), shapes, "");
                RegionShape data = shapes.get(op.get("region"));
                yield append(
                        new AppendOperands(place.region(), place.offset(), data.generation(), 0, data.size()),
                        payloadOf(op));
            }
            default -> throw new IllegalArgumentException("unknown op in " + op);
        };
        return op.get("fence") instanceof Boolean fence && fence ? fenced(call) : call;
    }

    private static Call.Entry entryOf(Map<?, ?> place, Map<Object, RegionShape> shapes, String payload) {
        return entry(shapes.get(place.get("region")).generation(), (Long) place.get("offset"), payload);
    }

    private static String payloadOf(Map<?, ?> object) {
        return Call.text(HexFormat.of().parseHex((String) object.get("hex")));
    }

    private static List<Map<?, ?>> objects(Map<?, ?> object, String field) {
        return ((List<?>) object.get(field))
                .stream().<Map<?, ?>>map(each -> (Map<?, ?>) each).toList();
    }

    private static Object readValue(JsonParser json) throws IOException {
        return switch (json.currentToken()) {
            case START_OBJECT -> {
                Map<String, Object> fields = new HashMap<>();
                while (json.nextToken() != JsonToken.END_OBJECT) {
                    String field = json.currentName();
                    json.nextToken();
                    fields.put(field, readValue(json));
                }
                yield fields;
            }
            case START_ARRAY -> {
                List<Object> items = new ArrayList<>();
                while (json.nextToken() != JsonToken.END_ARRAY) {
                    items.add(readValue(json));
                }
                yield items;
            }
            case VALUE_NUMBER_INT -> json.getLongValue();
            case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
            default -> json.getText();
        };
    }
}
