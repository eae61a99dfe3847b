package io.rdmo.internal.ops;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntPredicate;

/** A request as the fields that a script would give it. Payloads are views of the request's batch. */
public record Description(List<Part> parts) {
    public sealed interface Part {}

    /** The field {@code region}. */
    public record RegionRef(int generation) implements Part {}

    public record Value(String name, long value) implements Part {}

    public record Payload(MemorySegment bytes) implements Part {}

    public record Nested(String name, Description inner) implements Part {}

    public record Each(String name, List<Description> elements) implements Part {}

    static Description of(Part... parts) {
        return new Description(List.of(parts));
    }

    static Nested word(String name, int generation, long offset) {
        return new Nested(name, of(new RegionRef(generation), new Value("offset", offset)));
    }

    /** Whether the description names, at any depth, a region whose generation matches the predicate. */
    public boolean names(IntPredicate generations) {
        return parts.stream().anyMatch(part -> switch (part) {
            case RegionRef(int generation) -> generations.test(generation);
            case Nested(String _, Description inner) -> inner.names(generations);
            case Each(String _, List<Description> elements) ->
                elements.stream().anyMatch(element -> element.names(generations));
            case Value _, Payload _ -> false;
        });
    }
}
