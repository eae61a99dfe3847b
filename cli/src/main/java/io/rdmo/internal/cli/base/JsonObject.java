package io.rdmo.internal.cli.base;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A JSON object on one line, with its fields in the order given. */
public final class JsonObject {
    private final StringJoiner fields = new StringJoiner(",", "{", "}");

    /** The value is a string, a whole number, a boolean, another object, a list of those, or null. */
    public JsonObject with(String name, @Nullable Object value) {
        fields.add(json(name) + ":" + json(value));
        return this;
    }

    private static String json(@Nullable Object value) {
        return switch (value) {
            case null -> "null";
            case String text -> '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
            case List<?> list -> list.stream().map(JsonObject::json).collect(Collectors.joining(",", "[", "]"));
            default -> value.toString();
        };
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
