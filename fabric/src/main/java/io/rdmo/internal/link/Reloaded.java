package io.rdmo.internal.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What some files hold, read again whenever they have changed. Thread-safe. */
final class Reloaded<T> {
    private final List<Path> files;
    private final Supplier<T> reader;
    private List<String> stamps;
    private T value;

    /** The reader throws {@link IllegalArgumentException} for unusable files, and so does this constructor. */
    Reloaded(List<Path> files, Supplier<T> reader) {
        this.files = files;
        this.reader = reader;
        stamps = stamps();
        value = reader.get();
    }

    /** While the files are unusable, as they are halfway through a change, returns what they last held. */
    synchronized T get(Consumer<String> problems) {
        List<String> now = stamps();
        if (!now.equals(stamps)) {
            try {
                value = reader.get();
                stamps = now;
            } catch (IllegalArgumentException e) {
                problems.accept(e.getMessage() + "; what was last read stays in use");
            }
        }
        return value;
    }

    private List<String> stamps() {
        return files.stream().map(Reloaded::stamp).toList();
    }

    private static String stamp(Path file) {
        try {
            BasicFileAttributes is = Files.readAttributes(file, BasicFileAttributes.class);
            // A pipe can be read only once.
            return is.isOther() ? "a pipe" : is.fileKey() + " " + is.size() + " " + is.lastModifiedTime();
        } catch (IOException e) {
            return "unreadable";
        }
    }
}
