package io.rdmo.internal.store;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FileHandle;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Memory that this process exposes to a worker, registered so that a {@link StoredRegion} finds it. Thread-safe. */
public final class ExposedBuffer implements AutoCloseable {
    /** The byte to lock in an exposed file. A ring's locks are on bytes 0, 2, 3 and from 64 on. */
    private static final long EXPOSE_LOCK = 1;

    private static final long ODD = 0x9E3779B97F4A7C15L;
    private static final Map<Long, ExposedBuffer> EXPOSED = new ConcurrentHashMap<>();

    /** A random id for each arena, since the same address in another arena is different memory. */
    private static final Map<MemorySegment.Scope, Long> ARENAS = new WeakHashMap<>();

    /** The readers of rings that have no file, by arena and address. They outlast one exposure of their memory. */
    private static final Map<MemorySegment.Scope, Map<Long, HeapReaderStorage.Shared>> READERS = new WeakHashMap<>();

    private final long id;
    private final MemorySegment bytes;
    private final Path file;
    private final @Nullable LockFile lock;
    private final FutexWord signal = unrungSignal();
    private volatile boolean isDropped;

    private ExposedBuffer(long id, MemorySegment bytes, Path file, @Nullable LockFile lock) {
        this.id = id;
        this.bytes = bytes;
        this.file = file;
        this.lock = lock;
    }

    /** Throws {@link IllegalArgumentException} if the memory cannot be exposed, or is exposed already. */
    public static ExposedBuffer of(MemorySegment bytes) {
        if (!bytes.isNative() || bytes.isReadOnly() || bytes.address() % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    "only writable native memory that starts at a multiple of 8 can be exposed");
        } else if (!bytes.scope().isAlive()
                || !bytes.isAccessibleBy(Thread.ofVirtual().unstarted(() -> {}))) {
            throw new IllegalArgumentException("memory that is exposed must be of an open arena that is not confined");
        }
        long arena;
        synchronized (ARENAS) {
            arena = ARENAS.computeIfAbsent(bytes.scope(), _ -> new SecureRandom().nextLong());
        }
        ExposedBuffer memory = new ExposedBuffer(mix(arena, bytes.address()), bytes, StoredRegion.NO_FILE, null);
        if (EXPOSED.putIfAbsent(memory.id, memory) != null) {
            throw new IllegalArgumentException("that memory is exposed already");
        }
        return memory;
    }

    /** Maps a whole file, which one process at a time may expose. */
    public static ExposedBuffer of(Path chosen) throws IOException {
        if (!Files.isRegularFile(chosen)) {
            throw new IllegalArgumentException(
                    chosen + (Files.exists(chosen) ? " is not a regular file" : " does not exist"));
        }
        Path file = chosen.toRealPath();
        LockFile lock = LockFile.open(file);
        try {
            if (!lock.tryLock(EXPOSE_LOCK)) {
                throw new IOException(file + " is exposed already");
            }
            long size = RingHeader.regionBytes(file);
            MemorySegment bytes =
                    SharedMappings.of(file, size, arena -> Disk.map(file, size, MapMode.READ_WRITE, arena));
            ExposedBuffer memory = new ExposedBuffer(idOf(file), bytes, file, lock);
            EXPOSED.put(memory.id, memory);
            return memory;
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** A file's id, which survives a reboot and a rename, and differs for a recreated file even in the same inode. */
    static long idOf(Path file) throws IOException {
        FileIdentity identity = FileIdentity.of(file);
        return mix(
                identity.birthNanos() != 0 ? identity.birthNanos() : standInForBirth(file, identity), identity.inode());
    }

    /** A file system with neither birth times nor handles is in memory, and renumbers its files in each boot. */
    private static long standInForBirth(Path file, FileIdentity identity) throws IOException {
        byte[] handle = FileHandle.of(file).orElse(null);
        return handle != null
                ? UUID.nameUUIDFromBytes(handle).getLeastSignificantBits()
                : mix(Boot.id(), identity.device());
    }

    private static long mix(long one, long other) {
        return (Long.rotateLeft(one * ODD, 31) * ODD + other * 2) | 1;
    }

    /** Whether any process of this host has that file exposed. */
    public static boolean isExposed(Path file) {
        try (LockFile locks = LockFile.observe(file)) {
            return locks.isHeld(EXPOSE_LOCK);
        } catch (IOException gone) {
            return false;
        }
    }

    static @Nullable ExposedBuffer find(long id) {
        return EXPOSED.get(id);
    }

    /** A signal that nobody rings, so that its sleepers only poll. */
    static FutexWord unrungSignal() {
        return new FutexWord(Arena.ofAuto().allocate(Long.BYTES, Long.BYTES), 0);
    }

    HeapReaderStorage.Shared readers() {
        synchronized (READERS) {
            return READERS.computeIfAbsent(bytes.scope(), _ -> new HashMap<>())
                    .computeIfAbsent(bytes.address(), _ -> new HeapReaderStorage.Shared());
        }
    }

    public long id() {
        return id;
    }

    public MemorySegment bytes() {
        return bytes;
    }

    public Path file() {
        return file;
    }

    /** Rung when the worker has published any word of this memory. */
    public FutexWord signal() {
        return signal;
    }

    /** Whether the region that this memory was exposed as has been dropped, so that no worker will write it again. */
    public boolean isDropped() {
        return isDropped;
    }

    public void setDropped() {
        isDropped = true;
    }

    @Override
    public void close() {
        EXPOSED.remove(id, this);
        if (lock != null) {
            lock.close();
        }
    }
}
