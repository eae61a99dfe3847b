package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A kind of shared file that is one page: a header, then {@link CheckedWords} up to {@code checkedEnd}, then futex
 * words and text. Opening a version 1 file for writing upgrades it; opening it read-only gives an upgraded copy.
 *
 * @param wayOut what to do about damage that cannot be corrected
 */
record CheckedPage(Format format, int checkedEnd, String wayOut) {
    static final int BYTES = 4096;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final long UPGRADE_LOCK = 1;

    @FunctionalInterface
    interface Conversion {
        /** Gives a blank page the values of a file of version 1, or throws if that file must be left alone for now. */
        void convert(MemorySegment old, CheckedWords words) throws IOException;
    }

    @FunctionalInterface
    interface Values {
        void set(CheckedWords words) throws IOException;
    }

    /** Creates the file, unless it exists. A cell that is given no value is zero. */
    void make(Path file, Values values) throws IOException {
        FileCreator.FORCED.file(file, image(file, values), BYTES);
    }

    /** Maps the file, and corrects its words or throws {@link Damage}. */
    CheckedWords open(Path file, MapMode mode, Arena arena, Conversion conversion) throws IOException {
        if (readVersionOne(file) == null) {
            return map(file, mode, arena);
        }
        if (mode.equals(MapMode.READ_ONLY)) {
            return observe(file, arena, conversion);
        }
        upgrade(file, conversion);
        return map(file, mode, arena);
    }

    private CheckedWords map(Path file, MapMode mode, Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(file, BYTES, mode, arena);
        try {
            // A file of version 1 gets here only if it is truncated, so report its size rather than its version.
            if (!isVersionOne(bytes) || bytes.byteSize() == BYTES) {
                format.correct(file, bytes);
            }
            Format.requireSize(file, bytes, BYTES);
        } catch (Damage damage) {
            throw new Damage(damage, wayOut);
        }
        CheckedWords words = new CheckedWords(file, bytes, wayOut);
        words.verify(Format.HEADER_BYTES, checkedEnd);
        return words;
    }

    /** Replaces the file in one step, so a kill leaves it whole in one version or the other. */
    private void upgrade(Path file, Conversion conversion) throws IOException {
        try (LockFile lock = LockFile.open(file);
                RandomAccessFile replaced = new RandomAccessFile(file.toFile(), "rw")) {
            if (!lock.lock(UPGRADE_LOCK, PATIENCE)) {
                throw new IOException("another process has stopped in the middle of upgrading " + file);
            }
            MemorySegment old = readVersionOne(file);
            if (old != null) {
                FileCreator.FORCED.replace(file, image(file, words -> conversion.convert(old, words)));
                // Truncate, so that an older rdmo that maps the old file faults instead of using unshared words.
                replaced.setLength(0);
            }
        }
    }

    private CheckedWords observe(Path file, Arena arena, Conversion conversion) throws IOException {
        Object key = fileKey(file);
        MemorySegment old = readVersionOne(file);
        try {
            if (old != null) {
                MemorySegment copy = aligned(image(file, words -> conversion.convert(old, words)), arena);
                return new UpgradedCopy(this, file, key, copy.asReadOnly(), arena);
            }
        } catch (IOException refused) {
            // The process that was mistaken for an older rdmo may be a current one that has just upgraded the file.
            if (readVersionOne(file) != null) {
                throw refused;
            }
        }
        return map(file, MapMode.READ_ONLY, arena);
    }

    /** The bytes of a whole version 1 file, or else null. Read, not mapped, since an upgrade truncates the file. */
    private @Nullable MemorySegment readVersionOne(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            MemorySegment bytes = MemorySegment.ofArray(in.readNBytes(BYTES));
            return bytes.byteSize() == BYTES && isVersionOne(bytes) ? bytes : null;
        }
    }

    private boolean isVersionOne(MemorySegment bytes) {
        return format.inVersion(1).matches(bytes);
    }

    private byte[] image(Path file, Values values) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment page = aligned(format.blank(BYTES), arena);
            CheckedWords words = new CheckedWords(file, page);
            words.clear(Format.HEADER_BYTES, checkedEnd);
            values.set(words);
            return page.toArray(I8);
        }
    }

    private static MemorySegment aligned(byte[] page, Arena arena) {
        return arena.allocate(BYTES, Long.BYTES).copyFrom(MemorySegment.ofArray(page));
    }

    private static Object fileKey(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    /** Stands in for a file of version 1, which nobody changes, until another process upgrades that file. */
    private static final class UpgradedCopy extends CheckedWords {
        private final CheckedPage page;
        private final Path file;
        private final Object key;
        private final Arena arena;
        private @Nullable MemorySegment upgraded;

        UpgradedCopy(CheckedPage page, Path file, Object key, MemorySegment copy, Arena arena) {
            super(file, copy);
            this.page = page;
            this.file = file;
            this.key = key;
            this.arena = arena;
        }

        @Override
        synchronized MemorySegment bytes() {
            try {
                if (upgraded == null && !fileKey(file).equals(key)) {
                    upgraded = page.map(file, MapMode.READ_ONLY, arena).bytes();
                }
            } catch (NoSuchFileException dropped) {
                // Keep showing the last values, as a mapping of the removed file would.
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
            return upgraded != null ? upgraded : super.bytes();
        }
    }
}
