package io.rdmo.internal.cli.script;

import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Status;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The fields of one JSON object, in any order. Get the values before reading the line any further. */
final class Values {
    final JsonLine json;
    final NameCache operands;
    private final List<Field<?>> known;
    private final @Nullable Object[] values;

    private Values(JsonLine json, NameCache operands, List<Field<?>> known) {
        this.json = json;
        this.operands = operands;
        this.known = known;
        values = new Object[known.size()];
    }

    /** Reads the object that is the current value. The object may have each known field at most once. */
    static Values read(JsonLine json, NameCache operands, List<Field<?>> known) throws IOException, ScriptException {
        Values object = new Values(json, operands, known);
        json.object();
        for (String name = json.nextField(); name != null; name = json.nextField()) {
            int index = object.indexOf(name);
            if (object.values[index] != null) {
                throw json.fault("it is given twice");
            }
            json.toValue();
            object.values[index] = known.get(index).reader.read(object);
        }
        return object;
    }

    private int indexOf(String name) throws ScriptException {
        for (int index = 0; index < values.length; index++) {
            if (known.get(index).name.equals(name)) {
                return index;
            }
        }
        throw json.fault("unknown field: use "
                + known.stream()
                        .filter(field -> !field.isIgnored)
                        .map(field -> field.name)
                        .collect(Collectors.joining(", ")));
    }

    @SuppressWarnings("unchecked") // The value came from the field's own reader.
    <T> @Nullable T find(Field<T> field) {
        return (T) values[known.indexOf(field)];
    }

    <T> T orElse(Field<T> field, T otherwise) {
        T value = find(field);
        return value != null ? value : otherwise;
    }

    <T> T require(Field<T> field) throws ScriptException {
        T value = find(field);
        if (value == null) {
            throw json.fault(field.name, "it is missing");
        }
        return value;
    }

    void requireOnly(List<Field<?>> allowed, String owner) throws ScriptException {
        for (int index = 0; index < values.length; index++) {
            if (values[index] != null && !allowed.contains(known.get(index))) {
                throw json.fault(known.get(index).name, owner + " has no such field");
            }
        }
    }

    @Nullable
    Field<byte[]> payloadField() {
        for (Field<byte[]> field : Field.PAYLOADS) {
            if (find(field) != null) {
                return field;
            }
        }
        return null;
    }

    byte[] payload() throws ScriptException {
        return require(requirePayloadField());
    }

    Field<byte[]> requirePayloadField() throws ScriptException {
        Field<byte[]> field = payloadField();
        if (field == null) {
            throw json.fault("the payload is missing: give one of the fields text, hex and base64");
        }
        return field;
    }

    /**
     * Returns the field {@code region}, after a check that the API makes only when the request is added to a batch. A
     * bad file must be rejected before any of its requests is added.
     *
     * @param blamed the field at fault, unless the region is of the wrong kind
     */
    Region checkedRegion(String op, Field<?> blamed, Function<RegionShape, @Nullable Refusal> check)
            throws ScriptException {
        Region region = require(Field.REGION);
        RegionShape.Kind kind = region.isRing() ? RegionShape.Kind.RING : RegionShape.Kind.PLAIN;
        RegionShape shape = new RegionShape((int) region.generation(), region.size(), kind);
        Refusal refusal = check.apply(shape);
        if (refusal != null && refusal.status() == Status.OUT_OF_BOUNDS) {
            refusal = check.apply(shape.withSize(operands.latestSize(region)));
        }
        if (refusal != null) {
            throw json.fault(
                    (refusal.status() == Status.WRONG_KIND ? Field.REGION : blamed).name,
                    op + " rejected: " + refusal.status() + ": " + refusal.describe(_ -> region.name()));
        }
        return region;
    }

    /** Blames the {@code region} or the {@code offset} whose paths start with that prefix. */
    ScriptException misplaced(String prefix, RejectedException rejection) {
        return rejected(prefix + (rejection.status() == Status.WRONG_KIND ? "region" : "offset"), rejection);
    }

    ScriptException rejected(String path, RejectedException rejection) {
        return json.fault(path, String.valueOf(rejection.getMessage()));
    }
}
