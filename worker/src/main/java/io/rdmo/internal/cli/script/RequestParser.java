package io.rdmo.internal.cli.script;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.cli.script.JsonLine.Fields;
import io.rdmo.internal.cli.script.Operands.PointerKey;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The grammar of a line: which fields each op has, and what they mean. Fields may come in any order. */
final class RequestParser {
    private static final List<String> OPS = List.of("append", "scatter", "flush");
    private static final List<String> APPEND =
            withCommon("pointer", "region", "base", "capacity", "text", "hex", "base64");
    private static final List<String> SCATTER = withCommon("entries");
    private static final List<String> FLUSH = withCommon();
    private static final List<String> ANY_OP =
            withCommon("pointer", "region", "base", "capacity", "text", "hex", "base64", "entries");
    private static final List<String> POINTER = List.of("region", "offset");
    private static final List<String> ENTRY = List.of("region", "offset", "text", "hex", "base64");

    private record Word(Region region, long offset) {}

    private final Operands operands;
    private final Scatter scatter = new Scatter();

    RequestParser(Operands operands) {
        this.operands = operands;
    }

    /** The last three are what a recording adds to a request. They are ignored, so that it can be sent again. */
    private static List<String> withCommon(String... own) {
        return Stream.of(List.of("op"), List.of(own), List.of("fence", "endpoint", "sequence", "status"))
                .flatMap(List::stream)
                .toList();
    }

    /** Reads the current line to its end, and returns its request, or null if it is blank. */
    @Nullable
    Step parse(ScriptText text) throws IOException, ScriptException {
        try (JsonLine json = new JsonLine(text)) {
            try {
                if (!json.start()) {
                    return null;
                }
                Step step = request(json);
                json.end();
                return step;
            } catch (JsonProcessingException e) {
                throw json.fault(e);
            } catch (ScriptText.BadText | IllegalArgumentException e) {
                throw json.fault(String.valueOf(e.getMessage()));
            }
        }
    }

    private Step request(JsonLine json) throws IOException, ScriptException {
        String op = null;
        Word word = null;
        Region data = null;
        long base = 0;
        Long capacity = null;
        byte[] payload = null;
        Integer entryBytes = null;
        boolean fenced = false;
        Fields fields = json.object(ANY_OP);
        for (String field = fields.next(); field != null; field = fields.next()) {
            switch (field) {
                case "op" -> op = op(json);
                case "pointer" -> word = word(json);
                case "region" -> data = operands.region(json.string());
                case "base" -> base = json.unsigned();
                case "capacity" -> capacity = json.unsigned();
                case "text", "hex", "base64" -> payload = payload(json, field, payload);
                case "entries" -> entryBytes = entries(json);
                case "fence" -> fenced = json.flag();
                default -> json.skip();
            }
        }
        return switch (fields.require("op", op)) {
            case "append" -> {
                fields.requireOnly(APPEND, "an append");
                PointerKey key = key(fields.require("pointer", word), fields.require("region", data), base, capacity);
                yield append(json, key, requirePayload(json, payload), fenced);
            }
            case "scatter" -> {
                fields.requireOnly(SCATTER, "a scatter");
                yield new Step.ScatterStep(scatter, fields.require("entries", entryBytes), fenced);
            }
            default -> {
                fields.requireOnly(FLUSH, "a flush");
                yield new Step.FlushStep();
            }
        };
    }

    private static String op(JsonLine json) throws IOException, ScriptException {
        String written = json.string();
        String op = written.toLowerCase(Locale.ROOT);
        if (!OPS.contains(op)) {
            throw json.fault("unknown op " + Names.quote(written) + ": use " + String.join(", ", OPS));
        }
        return op;
    }

    private Word word(JsonLine json) throws IOException, ScriptException {
        Region region = null;
        Long offset = null;
        Fields fields = json.object(POINTER);
        for (String field = fields.next(); field != null; field = fields.next()) {
            switch (field) {
                case "region" -> region = operands.region(json.string());
                default -> offset = json.unsigned();
            }
        }
        return new Word(fields.require("region", region), fields.require("offset", offset));
    }

    private static PointerKey key(Word word, Region data, long base, @Nullable Long capacity) {
        return new PointerKey(
                word.region(),
                word.offset(),
                data,
                base,
                capacity != null ? capacity : Math.max(0, data.size() - base));
    }

    private Step append(JsonLine json, PointerKey key, byte[] payload, boolean fenced) throws ScriptException {
        try {
            return new Step.AppendStep(operands.pointer(key), payload, fenced);
        } catch (RejectedException e) {
            if (e.status() == Status.MISALIGNED || key.offset() > key.region().size() - Long.BYTES) {
                throw json.fault("pointer.offset", String.valueOf(e.getMessage()));
            }
            throw json.fault(key.base() > key.data().size() ? "base" : "capacity", String.valueOf(e.getMessage()));
        }
    }

    /** Fills the scatter, and returns the bytes that it takes in a batch. */
    private int entries(JsonLine json) throws IOException, ScriptException {
        json.array();
        scatter.clear();
        int bytes = 0;
        while (json.nextElement()) {
            bytes += ScatterWriter.ENTRY_HEADER_BYTES + entry(json);
        }
        return bytes;
    }

    /** Adds one entry to the scatter, and returns the length of its payload. */
    private int entry(JsonLine json) throws IOException, ScriptException {
        Region region = null;
        Long offset = null;
        byte[] payload = null;
        Fields fields = json.object(ENTRY);
        for (String field = fields.next(); field != null; field = fields.next()) {
            switch (field) {
                case "region" -> region = operands.region(json.string());
                case "offset" -> offset = json.unsigned();
                default -> payload = payload(json, field, payload);
            }
        }
        byte[] bytes = requirePayload(json, payload);
        try {
            scatter.put(fields.require("region", region), fields.require("offset", offset), bytes);
        } catch (RejectedException e) {
            String reason = String.valueOf(e.getMessage());
            throw e.status() == Status.OUT_OF_BOUNDS ? json.fault("offset", reason) : json.fault(reason);
        }
        return bytes.length;
    }

    private static byte[] payload(JsonLine json, String encoding, byte @Nullable [] earlier)
            throws IOException, ScriptException {
        if (earlier != null) {
            throw json.fault("it is a second payload: give only one of text, hex and base64");
        }
        return Payloads.decode(encoding, json.chars());
    }

    private static byte[] requirePayload(JsonLine json, byte @Nullable [] payload) throws ScriptException {
        if (payload == null) {
            throw json.fault("the payload is missing: give one of the fields text, hex and base64");
        }
        return payload;
    }
}
