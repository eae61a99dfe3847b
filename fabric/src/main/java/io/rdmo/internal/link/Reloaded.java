package io.rdmo.internal.link;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What some files hold, read again whenever they have changed. Thread-safe. */
final class Reloaded<T> {
    private final List<Path> files;
    private final Supplier<T> reader;
    private List<FileStamp> stamps;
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
        List<FileStamp> now = stamps();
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

    private List<FileStamp> stamps() {
        return files.stream().map(FileStamp::of).toList();
    }
}
