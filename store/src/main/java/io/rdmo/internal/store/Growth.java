package io.rdmo.internal.store;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The subject of a {@link EventFile.Kind#GROW} event: a region, and the size that it has grown to. */
public record Growth(int generation, long size, String name) {
    private static final Pattern SUBJECT = Pattern.compile("(\\d{1,10}) (\\d{1,18}) (\\S+)");

    /** Returns empty if the event is of another kind, or its subject cannot be read. */
    public static Optional<Growth> of(EventFile.Event event) {
        Matcher parts = SUBJECT.matcher(event.subject());
        return event.kind() == EventFile.Kind.GROW && parts.matches()
                ? Optional.of(new Growth(
                        (int) Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)), parts.group(3)))
                : Optional.empty();
    }

    public String subject() {
        return generation + " " + size + " " + name;
    }
}
