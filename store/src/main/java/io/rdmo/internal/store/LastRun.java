package io.rdmo.internal.store;

import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FileTimes;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Detects that a target's files are a copy that cannot be trusted. A worker recreates this file when it starts to
 * write, and when it has stopped. The file records its own inode, which no copy of the file shares.
 *
 * <p>A copy can have this file from after a stop, and other files from before the stop. A worker that stops therefore
 * touches every file that it writes through a mapping: a file with an earlier time was copied too soon.
 *
 * <pre>
 *  0  header
 * 16  u64 this file's inode, u64 its time of birth or 0
 * 32  u64 {@link #STOPPED} if the worker has stopped
 * 40  u64 digest of the regions in chosen files at that time
 * 48  u64 changes that the control file had announced by then, or by the latest pause or hold; twice
 * 64  u64 time of the stop, in milliseconds since 1970 by the file system's clock
 * 72  u64 position of the journal's newest entry at the stop
 * 80  u64 requests that all its endpoints had run by the stop, or the largest number if that is not known
 * 88  u64 digest of the starts of the journal's newest files at the stop
 * </pre>
 */
public final class LastRun {
    private static final Format FORMAT = new Format("record of the last run", "RDMOLRUN", 1);
    private static final int INODE = 16;
    private static final int BIRTH = 24;
    private static final int STATE = 32;
    private static final int DIGEST = 40;
    private static final int CHANGES = 48;
    private static final int STOP_TIME = 64;
    private static final int NEWEST_ENTRY = 72;
    private static final int APPLIED = 80;
    private static final int JOURNAL = 88;
    private static final int BYTES = 96;
    private static final int JOURNAL_HEAD_BYTES = 64;

    /** Differs from 0 in every bit, so that damage never turns a running worker into a stopped one. */
    private static final long STOPPED = -1;

    private final TargetStore target;
    private final Path file;

    LastRun(TargetStore target, Path file) {
        this.target = target;
        this.file = file;
    }

    public void started() throws IOException {
        write(0, 0, 0);
    }

    /** Records a clean stop. Call this once everything is forced. */
    public void stopped() throws IOException {
        FileTimes.touch(controlFile());
        long stopMillis = Files.getLastModifiedTime(controlFile()).toMillis();
        mappedFiles().forEach(FileTimes::touch);
        write(STOPPED, digestOfChosenFiles(), stopMillis);
    }

    private void write(long state, long digest, long stopMillis) throws IOException {
        long changes = target.control().changes();
        target.control().force();
        Path draft = file.resolveSibling(".last-run");
        FileCreator.UNFORCED.emptyFile(draft);
        FileIdentity own = FileIdentity.of(draft);
        try (RandomAccessFile out = new RandomAccessFile(draft.toFile(), "rw")) {
            out.write(littleEndian(FORMAT.blank(BYTES))
                    .putLong(INODE, own.inode())
                    .putLong(BIRTH, own.birthNanos())
                    .putLong(STATE, state)
                    .putLong(DIGEST, digest)
                    .putLong(CHANGES, changes)
                    .putLong(CHANGES + Long.BYTES, changes)
                    .putLong(STOP_TIME, stopMillis)
                    .putLong(NEWEST_ENTRY, target.control().newestEntry())
                    .putLong(APPLIED, state == STOPPED ? countApplied().orElse(Long.MAX_VALUE) : 0)
                    .putLong(JOURNAL, state == STOPPED ? digestOfJournal() : 0)
                    .array());
        }
        Disk.force(draft);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        Disk.force(Disk.parent(file));
        try {
            FileCreator.UNFORCED.file(draft, new byte[BYTES], BYTES);
        } catch (IOException diskIsFull) {
            // The next draft is created early only so that a worker can still stop or start on a full disk.
        }
    }

    /**
     * Whether the files were copied while a worker could write them, or without memory that has changed since. Any
     * other copy of a stopped target is sound, since a move to another file system is a copy too.
     */
    boolean showsUnsoundCopy() throws IOException {
        Stored stored = read();
        if (stored == null || stored.isOriginal) {
            return false;
        }
        return stored.get(STATE) != STOPPED
                || stored.changes() > target.control().changes()
                // Only a worker that started after the stop leaves the unforced boot set.
                || target.control().unforcedBoot() != 0
                || showsLaterWorker(stored)
                || hasFileFromBefore(stored.get(STOP_TIME))
                || stored.get(DIGEST) != digestOfChosenFiles()
                || (hasRegion(this::isInChosenFile) && hasTwin())
                || (hasRegion(region -> region.exposedAt() != null)
                        && target.findBacklog().isPresent());
    }

    /** Skipping journal damage moves the newest entry without a worker, and leaves a position with offset 0. */
    private boolean showsLaterWorker(Stored stored) throws IOException {
        long mark = target.control().newestEntry();
        return stored.get(APPLIED) < countApplied().orElse(0)
                || ((Position.offset(mark) != 0 || stored.get(NEWEST_ENTRY) == mark)
                        && (stored.get(NEWEST_ENTRY) < mark || stored.get(JOURNAL) != digestOfJournal()));
    }

    /** The total of the requests that the endpoints have run, or empty if some counters cannot be read. */
    private OptionalLong countApplied() throws IOException {
        long applied = 0;
        for (String endpoint : target.endpointNames()) {
            try (Counters counters = target.endpoint(endpoint).confinedCounters()) {
                applied += counters.appliedSequence();
            } catch (IOException | UncheckedIOException haltedOrGone) {
                return OptionalLong.empty();
            }
        }
        return OptionalLong.of(applied);
    }

    /** The start of a journal file holds its weight, which every entry raises. */
    private long digestOfJournal() throws IOException {
        SegmentFiles journal = new SegmentFiles(target.journal());
        long digest = 0;
        for (int number : journal.numbers()) {
            if (number >= Position.file(target.control().newestEntry())) {
                digest = 31 * digest + Arrays.hashCode(readStart(journal.path(number), JOURNAL_HEAD_BYTES));
            }
        }
        return digest;
    }

    private Path controlFile() {
        return file.resolveSibling("control");
    }

    /** Omits the journal, which the control file vouches for, and the queues, which are reread in a copy. */
    private List<Path> mappedFiles() throws IOException {
        List<Path> files = new ArrayList<>(List.of(controlFile()));
        for (StoredRegion region : target.catalogue().listHere()) {
            if (!isInChosenFile(region)) {
                files.add(region.file());
            }
        }
        for (String endpoint : target.endpointNames()) {
            files.add(target.endpoints().resolve(endpoint).resolve("counters"));
        }
        return files;
    }

    private boolean hasFileFromBefore(long stopMillis) throws IOException {
        for (Path mapped : mappedFiles()) {
            // The time is 0 for a missing file, which is damage with a message of its own.
            long millis = mapped.toFile().lastModified();
            // By default, tar keeps only whole seconds.
            long latest = millis % 1000 == 0 ? millis + 999 : millis;
            if (millis != 0 && latest < stopMillis) {
                return true;
            }
        }
        return false;
    }

    /** Records a change that the control file has forced, so that an older copy of that file is detected. */
    void noteChange(long change) {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            ByteBuffer twice = littleEndian(new byte[2 * Long.BYTES]);
            out.write(twice.putLong(change).putLong(change).flip(), CHANGES);
        } catch (IOException neverServedOrFailing) {
            // The change itself has succeeded, and the next start or stop of a worker records it.
        }
    }

    /** Whether the control file is an older copy, which may lack a pause, a hold or the mark of unforced writes. */
    public boolean isNewerThanControl() throws IOException {
        Stored stored = read();
        return stored != null
                && stored.isOriginal
                && stored.changes() > target.control().changes();
    }

    void requireCurrentControl() throws IOException {
        if (isNewerThanControl()) {
            throw new Damage(
                    new Damage(controlFile() + " was restored from an older copy"),
                    "put the newer file back, " + Control.WAY_OUT);
        }
    }

    private record Stored(boolean isOriginal, ByteBuffer fields) {
        long get(int field) {
            return fields.getLong(field);
        }

        /** The smaller of the two, so that a flipped bit never gets a sound control file refused. */
        long changes() {
            return Math.min(get(CHANGES), get(CHANGES + Long.BYTES));
        }
    }

    /** Returns null if no worker has served the target. */
    private @Nullable Stored read() throws IOException {
        FileIdentity own;
        byte[] bytes;
        // A worker may replace the file meanwhile.
        do {
            try {
                own = FileIdentity.of(file);
                bytes = readStart(file, BYTES);
            } catch (NoSuchFileException neverServed) {
                return null;
            }
        } while (!own.equals(FileIdentity.of(file)));
        try {
            FORMAT.correct(file, MemorySegment.ofArray(bytes));
        } catch (Damage cannotVouch) {
            // A damaged record vouches for nothing, like a copy of a running worker's record.
            return new Stored(false, ByteBuffer.allocate(BYTES));
        }
        ByteBuffer fields = littleEndian(bytes);
        return new Stored(fields.getLong(INODE) == own.inode() && fields.getLong(BIRTH) == own.birthNanos(), fields);
    }

    private boolean hasRegion(Predicate<StoredRegion> kind) throws IOException {
        return target.catalogue().list().stream().anyMatch(kind);
    }

    /** Whether the region's file lies outside the directory, and so is not part of a copy. */
    private boolean isInChosenFile(StoredRegion region) {
        return region.isChosen() && region.exposedAt() == null && !target.isInItsDirectory(region.file());
    }

    /** Digests each file's modification time, or for a ring the tail, since a ring's reader changes the file too. */
    private long digestOfChosenFiles() throws IOException {
        long digest = 0;
        for (StoredRegion region : target.catalogue().listHere()) {
            if (isInChosenFile(region) && Files.exists(region.file())) {
                long mark = region.isRing()
                        ? littleEndian(readStart(region.file(), RingLayout.DATA))
                                .getLong(RingLayout.TAIL)
                        : Files.getLastModifiedTime(region.file()).to(TimeUnit.NANOSECONDS);
                digest = 31 * digest + mark;
            }
        }
        return digest;
    }

    /** Whether the directory also holds the original target, which would write the same chosen files. */
    private boolean hasTwin() throws IOException {
        Directory directory = target.directory();
        for (String name : directory.targetNames()) {
            if (!name.equals(target.name())
                    && TargetStore.peek(
                            directory.targetPath(name),
                            control -> control.identity() == target.control().identity())) {
                return true;
            }
        }
        return false;
    }

    /** Reads that many bytes from the start of a file, padded with zeros if the file is shorter. */
    private static byte[] readStart(Path file, int length) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return Arrays.copyOf(in.readNBytes(length), length);
        }
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
