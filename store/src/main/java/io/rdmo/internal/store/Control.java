package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A target's shared words. Thread-safe. Each value is a cell of {@link CheckedWords}, 16 bytes long, and values that
 * change together share a cache line.
 *
 * <pre>
 *    0  header                                                          written by
 *   16  identity, drawn at random                                       its creator
 *   64  which engine's bell to ring                                     the worker
 *   80  1 if paused, the bit of each {@link Hold}, 16 if paused while held      any client, the worker
 *   96  limit of an endpoint's backlog                                  the worker
 *  112  1 once the target has been dropped                              whoever drops it
 *  128  number of changes announced                                     any client
 *  144  id of the newest endpoint                                       any client
 *  160  length of the catalogue                                         the catalogue's editor
 *  176  the file, by inode and birth, in which that id was issued       any client
 *  192  number of changes confirmed                                     the worker
 *  208  the boot in which writes went unforced, or 0                    the worker
 *  224  length of the halt reason                                       the worker
 *  240  the bits in which the shared boot id differed from that at 208  the worker
 *  320  whether a group is journalled and not yet wholly in memory      the worker
 *  336  position of the journal's newest entry                          the worker
 *  352  number of copies and stores into regions                        the worker
 *  368  position after which counters must agree with the journal, or 0  the worker, whoever holds the target
 *  384  position of the oldest entry, if its file has expired in part   the worker
 *  400  the tick of the clock that endpoints' ids have kept pace with   any client
 *  416  1 in a copy, once the cell at 176 no longer shows that          any client, export
 *  432  a spare cell, which is zero
 *  448  position of the first entry since the last sync point, or 0     the worker; see {@link SyncPoints}
 *  464  the boot in which those entries ran, or 0 if they need a redo   the worker, whoever holds the target
 *  480  the same boot by its shared id                                  the worker, whoever holds the target
 *  496  1 if the latest worker forces its groups                        the worker
 *  512  spare cells, which are zero
 * 1024  u32 signal, rung when more changes are confirmed
 * 2048  u32 signals, 64 of them: each is rung when one of the words that hash to it is published
 * 3072  halt reason: why the worker has halted the target               the worker
 * </pre>
 */
public final class Control {
    public static final long DEFAULT_BACKLOG_BYTES = 256 << 20;

    private static final int IDENTITY = 16;
    private static final int ENGINE = 64;
    private static final int PAUSED = 80;
    private static final int BACKLOG_LIMIT = 96;
    private static final int DROPPED = 112;
    private static final int CHANGES = 128;
    private static final int NEWEST_ENDPOINT = 144;
    private static final int CATALOGUE_LENGTH = 160;
    private static final int FILE_OF_IDS = 176;
    private static final int CONFIRMED = 192;
    private static final int UNFORCED_BOOT = 208;
    private static final int PROBLEM_LENGTH = 224;
    private static final int SHARED_BOOT_DIFFERENCE = 240;
    private static final int GROUP_OPEN = 320;
    private static final int NEWEST_ENTRY = 336;
    private static final int WRITES = 352;
    private static final int CHECKED_AFTER = 368;
    private static final int OLDEST_ENTRY = 384;
    private static final int TICK_OF_IDS = 400;
    private static final int COPY = 416;
    private static final int FIRST_DEFERRED = 448;
    private static final int DEFERRED_BOOT = 464;
    private static final int DEFERRED_SHARED_BOOT = 480;
    private static final int SYNC = 496;
    private static final int CONFIRMED_SIGNAL = 1024;
    private static final int WORD_SIGNALS = 2048;
    private static final int PROBLEM = 3072;

    static final String WAY_OUT =
            "restore the whole target from a backup, or copy its regions' files and discard it with rdmo target drop --force";
    private static final CheckedPage PAGE =
            new CheckedPage(new Format("control file", "RDMOCTRL", 2), CONFIRMED_SIGNAL, WAY_OUT);

    private static final int BY_CLIENT = 1;
    private static final int BY_CLIENT_WHILE_HELD = 16;

    /** Far more endpoints than an original is likely to create after being copied, and far fewer than the ids. */
    private static final long ID_LEAP = 1 << 24;
    /** The start of 2026, when ticks begin. */
    private static final long FIRST_TICK_MILLIS = 1_767_225_600_000L;

    private static final long TICK_MILLIS = 16;
    /** About 70 years of ticks. A clock that is wrong by more still leaves three quarters of the ids. */
    private static final long LAST_TICK = 1L << 37;

    private final CheckedWords words;
    private final long fileId;
    private final FutexWord confirmedSignal;
    private final FutexWord[] wordSignals = new FutexWord[Long.SIZE];

    /** Refuses a file of version 1 while an older rdmo, which writes that version, is using the target. */
    Control(Path file, MapMode mode, Arena arena) throws IOException {
        words = PAGE.open(file, mode, arena, (old, blank) -> {
            requireNoOlderProcess(Disk.parent(file));
            convert(old, blank);
        });
        FileIdentity own = FileIdentity.of(file);
        fileId = (own.inode() + own.birthNanos()) << 1 | 1;
        if (mode.equals(MapMode.READ_WRITE) && words.get(FILE_OF_IDS) == 0) {
            words.set(FILE_OF_IDS, fileId);
        }
        confirmedSignal = new FutexWord(words.bytes(), CONFIRMED_SIGNAL);
        Arrays.setAll(wordSignals, i -> new FutexWord(words.bytes(), WORD_SIGNALS + (long) i * Integer.BYTES));
    }

    static void make(Path file) throws IOException {
        PAGE.make(file, words -> {
            words.set(IDENTITY, ThreadLocalRandom.current().nextLong());
            words.set(CATALOGUE_LENGTH, Format.HEADER_BYTES);
            words.set(BACKLOG_LIMIT, DEFAULT_BACKLOG_BYTES);
        });
    }

    /** This version opens no endpoint before the upgrade, so any writer belongs to an older rdmo. */
    private static void requireNoOlderProcess(Path target) throws IOException {
        boolean hasWorker = Directory.hasOlderWorker(Disk.parent(Disk.parent(target)));
        try (LockFile locks = LockFile.observe(target.resolve("locks"))) {
            if (hasWorker || locks.findHeld(0, EndpointStore.MAX_LIVE) >= 0) {
                throw new IOException(target + " is in use by a " + (hasWorker ? "worker" : "writer")
                        + " of an older rdmo: stop the worker and every client on this host, then upgrade them all");
            }
        }
    }

    /** Version 1 had plain integers, at these offsets. */
    private static void convert(MemorySegment old, CheckedWords words) {
        words.set(IDENTITY, old.get(I64, 16));
        words.set(ENGINE, old.get(I32, 64));
        words.set(PAUSED, old.get(I32, 68));
        words.set(BACKLOG_LIMIT, old.get(I64, 72));
        words.set(UNFORCED_BOOT, old.get(I64, 80));
        words.set(CHANGES, old.get(I64, 128));
        words.set(NEWEST_ENDPOINT, old.get(I64, 136));
        words.set(CATALOGUE_LENGTH, old.get(I64, 144));
        words.set(CONFIRMED, old.get(I64, 192));
        words.set(GROUP_OPEN, old.get(I32, 320));
        words.set(NEWEST_ENTRY, old.get(I64, 328));
        words.set(WRITES, old.get(I64, 336));
        new HaltReason(words, PROBLEM_LENGTH, PROBLEM).setFromVersionOne(old, 1024);
    }

    /** A random number that distinguishes this target from any other, in any directory. */
    public long identity() {
        return words.get(IDENTITY);
    }

    /** The number of the engine to wake. Never throws: the next process to open the file reports any damage. */
    int engine() {
        try {
            return (int) words.get(ENGINE);
        } catch (UncheckedIOException damaged) {
            return 0;
        }
    }

    void setEngine(int number) {
        words.set(ENGINE, number);
    }

    public boolean isPaused() {
        return words.get(PAUSED) != 0;
    }

    void pause() {
        setPauses(isHeld() ? BY_CLIENT_WHILE_HELD : BY_CLIENT);
    }

    /**
     * Ends a pause, but not a hold. The store publishes the owner's writes to the worker, which acquires the pause word
     * before it fetches a word of a region.
     */
    void resume() {
        clearPauses(BY_CLIENT | BY_CLIENT_WHILE_HELD);
    }

    /** Whether the target was paused after its hold began. */
    boolean isPausedWhileHeld() {
        return (words.get(PAUSED) & BY_CLIENT_WHILE_HELD) != 0;
    }

    public boolean isHeld() {
        return hold().isPresent();
    }

    public Optional<Hold> hold() {
        long word = words.get(PAUSED);
        return Arrays.stream(Hold.values())
                .filter(hold -> (word & hold.bit) != 0)
                .findFirst();
    }

    /** The cause of a hold may leave counters behind the journal. The operator who lifts the hold accepts that. */
    void hold(Hold hold) {
        setCheckedAfter(0);
        if (hold == Hold.FAILED_FORCE) {
            // Force a redo: the pages that the disk refused now count as clean, and must be written again.
            setDeferredBoot(0, 0);
        }
        setPauses(hold.bit);
    }

    void liftHold() {
        clearPauses(~(BY_CLIENT | BY_CLIENT_WHILE_HELD));
    }

    private void setPauses(int bits) {
        words.update(PAUSED, word -> word | bits);
        force();
    }

    private void clearPauses(int bits) {
        words.update(PAUSED, word -> word & ~bits);
        force();
    }

    /** Lets a process that still has the file mapped notice the drop without a system call. */
    public boolean isDropped() {
        return words.get(DROPPED) != 0;
    }

    void setDropped() {
        words.set(DROPPED, 1);
    }

    public long unforcedBoot() {
        return words.get(UNFORCED_BOOT);
    }

    /** The {@link SharedBoot} id of {@link #unforcedBoot}. In a container the two ids can differ. */
    public long unforcedSharedBoot() {
        return unforcedBoot() ^ words.get(SHARED_BOOT_DIFFERENCE);
    }

    public void setUnforcedBoot(long own, long shared) {
        words.set(SHARED_BOOT_DIFFERENCE, own ^ shared);
        setUnforcedBoot(own);
    }

    public void setUnforcedBoot(long boot) {
        words.set(UNFORCED_BOOT, boot);
        force();
    }

    long firstDeferred() {
        return words.get(FIRST_DEFERRED);
    }

    void setFirstDeferred(long position) {
        words.set(FIRST_DEFERRED, position);
    }

    long deferredBoot() {
        return words.get(DEFERRED_BOOT);
    }

    long deferredSharedBoot() {
        return words.get(DEFERRED_SHARED_BOOT);
    }

    void setDeferredBoot(long own, long shared) {
        words.set(DEFERRED_BOOT, own);
        words.set(DEFERRED_SHARED_BOOT, shared);
    }

    /** Whether queue files are likely to be forced every few batches. This affects only how they are laid out. */
    public boolean isSync() {
        return words.get(SYNC) != 0;
    }

    public void setSync(boolean sync) {
        words.set(SYNC, sync ? 1 : 0);
    }

    public long backlogLimit() {
        return words.get(BACKLOG_LIMIT);
    }

    public void setBacklogLimit(long limitBytes) {
        words.set(BACKLOG_LIMIT, limitBytes);
    }

    /** The journal must reach this position, and no earlier entry is needed. An offset of 0 names only a file. */
    public long newestEntry() {
        return words.get(NEWEST_ENTRY);
    }

    public void setNewestEntry(long position) {
        words.set(NEWEST_ENTRY, position);
    }

    public void force() {
        words.force();
    }

    public long changes() {
        return words.get(CHANGES);
    }

    long nextChange() {
        return words.update(CHANGES, last -> last + 1);
    }

    /**
     * Issues an endpoint id. The first id in a copy of the target leaps ahead, because the original may have issued the
     * next ids since, and a ring in a chosen or exposed file may still hold records that carry them.
     *
     * @param keepsPace whether the id also advances by the clock ticks since the last id. A file system that is rolled
     *     back to a snapshot shows no sign of the rollback, and only the clock has moved on
     */
    long nextEndpointId(boolean keepsPace) {
        long leap = words.get(FILE_OF_IDS) == fileId
                ? 0
                : ThreadLocalRandom.current().nextLong(ID_LEAP, 2 * ID_LEAP);
        long step = 1 + leap + (keepsPace ? takeTicks() : 0);
        long id = words.update(NEWEST_ENDPOINT, last -> last + step);
        if (leap != 0) {
            words.set(COPY, 1);
        }
        words.set(FILE_OF_IDS, fileId);
        force();
        return id;
    }

    /** Whether the target's files are a copy, whose original may have gone on. That stays true for good. */
    public boolean isCopy() {
        // A file of version 1 that could not be upgraded, as on a read-only mount, names no file.
        long fileOfIds = words.get(FILE_OF_IDS);
        return (fileOfIds != 0 && fileOfIds != fileId) || words.get(COPY) != 0;
    }

    /** The ticks that have passed since the last call. */
    private long takeTicks() {
        long now = Math.clamp((System.currentTimeMillis() - FIRST_TICK_MILLIS) / TICK_MILLIS, 0, LAST_TICK);
        long before = words.get(TICK_OF_IDS);
        return words.update(TICK_OF_IDS, last -> Math.max(last, now)) - before;
    }

    long newestEndpointId() {
        return words.get(NEWEST_ENDPOINT);
    }

    void raiseNewestEndpointId(long id) {
        words.update(NEWEST_ENDPOINT, last -> Math.max(last, id));
    }

    /** Copies this file's state into a copy's new control file, with the position where the copy's journal ends. */
    public void copyTo(Control copy, long newestEntry) {
        copy.words.set(NEWEST_ENDPOINT, words.get(NEWEST_ENDPOINT));
        copy.words.set(TICK_OF_IDS, words.get(TICK_OF_IDS));
        copy.words.set(COPY, 1);
        copy.words.set(PAUSED, words.get(PAUSED));
        copy.setBacklogLimit(backlogLimit());
        copy.setNewestEntry(newestEntry);
        copy.words.set(OLDEST_ENTRY, oldestEntry());
    }

    /** The counters reflect the journal's entries after this position. Zero if no worker has set the position yet. */
    public long checkedAfter() {
        return words.get(CHECKED_AFTER);
    }

    public void setCheckedAfter(long position) {
        words.set(CHECKED_AFTER, position);
    }

    /** The journal's entries before this position have expired, even if their file is still there. */
    public long oldestEntry() {
        return words.get(OLDEST_ENTRY);
    }

    public void setOldestEntry(long position) {
        words.set(OLDEST_ENTRY, position);
        force();
    }

    long catalogueLength() {
        return words.get(CATALOGUE_LENGTH);
    }

    /** Publishes the entries below that length to every reader of the catalogue. */
    void raiseCatalogueLength(long length) {
        words.update(CATALOGUE_LENGTH, last -> Math.max(last, length));
    }

    public long confirmed() {
        return words.get(CONFIRMED);
    }

    /** Confirms that many changes as obeyed, and publishes the worker's writes to whoever waits for a change. */
    public void confirm(long changes) {
        words.set(CONFIRMED, changes);
        confirmedSignal.ring();
    }

    FutexWord confirmedSignal() {
        return confirmedSignal;
    }

    /** The number of a word's signal, 0 to 63. Neighbouring words differ, so a busy word seldom wakes a sleeper. */
    public static int signalOf(int generation, long offset) {
        long key = (offset >>> 3) + ((long) generation << 24);
        return (int) ((key * 0x9E3779B97F4A7C15L) >>> 58);
    }

    public FutexWord wordSignal(int number) {
        return wordSignals[number];
    }

    /** The number of copies and stores into regions. Compare it with the requests to see how well they combine. */
    public long writes() {
        return words.get(WRITES);
    }

    public void setWrites(long writes) {
        words.set(WRITES, writes);
    }

    /** Whether a worker that starts now may have to write to memory, paused or not. */
    public boolean isGroupOpen() {
        return words.get(GROUP_OPEN) != 0;
    }

    public void setGroupOpen(boolean open) {
        words.set(GROUP_OPEN, open ? 1 : 0);
    }

    public HaltReason haltReason() {
        return new HaltReason(words, PROBLEM_LENGTH, PROBLEM);
    }
}
