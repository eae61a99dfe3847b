package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.FutexWord;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Creates and checks the header of a ring's file. {@link RingLayout} has the layout. */
public final class RingHeader {
    private static final Format FORMAT = new Format("ring", "RDMORING", 1);

    /** A ring has this version only while it has named readers, so that readers of version 1 can read any other. */
    private static final Format WITH_TABLE = FORMAT.inVersion(2);

    private RingHeader() {}

    /** Whether the ring has named readers, or is gaining its first or losing its last. */
    public static boolean mayHaveTable(MemorySegment header) {
        return Atomics.acquireInt(header, RingLayout.VERSION) == WITH_TABLE.version();
    }

    /** The ring's futex. Named readers wake each other, so that a group pays for one wake-up however many sleep. */
    public static FutexWord signal(MemorySegment ring) {
        return FutexWord.relayed(ring, RingLayout.SIGNAL, () -> mayHaveTable(ring));
    }

    /** Call this before the table is added to the ring's file. */
    static void announceTable(MemorySegment header, long ringBytes) {
        Atomics.releaseLong(header, RingLayout.SIZE, ringBytes);
        setVersion(header, WITH_TABLE);
    }

    /** Call this once the table is gone from the ring's file. */
    static void withdrawTable(MemorySegment header) {
        if (mayHaveTable(header)) {
            setVersion(header, FORMAT);
        }
    }

    private static void setVersion(MemorySegment header, Format format) {
        MemorySegment wanted = MemorySegment.ofArray(format.blank(Format.HEADER_BYTES));
        Atomics.releaseLong(header, RingLayout.VERSION, wanted.get(I64, RingLayout.VERSION));
        RingStamp.forceHeader(header);
    }

    /** The size of the region that a file holds: the file's size, less any table of named readers. */
    public static long regionBytes(Path file) throws IOException {
        long fileBytes = Files.size(file);
        MemorySegment header = MemorySegment.ofArray(read(file));
        long size = header.get(I64, RingLayout.SIZE);
        return WITH_TABLE.matches(header) && size >= RingLayout.MIN_BYTES && size < fileBytes ? size : fileBytes;
    }

    /** A file that was a ring of this size keeps its records and positions. Any other file must start with zeros. */
    static void makeOrAdopt(StoredRegion ring, long target) throws IOException {
        byte[] header = read(ring.file());
        if (Arrays.equals(header, new byte[header.length])) {
            header = FORMAT.blank(header.length);
        } else {
            try {
                check(ring, header);
            } catch (Damage other) {
                throw new IllegalArgumentException(
                        ring.file() + " holds something other than a ring of this size: choose another file", other);
            }
            adopt(ring, target);
        }
        write(ring, header);
    }

    private static void adopt(StoredRegion ring, long target) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = ring.map(arena, false);
            if (Atomics.acquireInt(bytes, RingLayout.DROPPED) == 0
                    && RingAdoption.targetOf(bytes) != target
                    && new RingStamp(bytes, ring.file()).hasWriter()) {
                throw new IllegalArgumentException(ring.file()
                        + " is a ring that another worker writes: stop that worker, or drop the ring there");
            }
            RingAdoption.handTo(target, bytes, false);
        }
    }

    /** Turns zeroed memory into a ring before it is exposed, or checks that the memory holds a ring of its size. */
    public static void makeOrAdopt(MemorySegment memory, Path file) throws IOException {
        MemorySegment header = memory.asSlice(0, RingLayout.DATA);
        if (header.mismatch(MemorySegment.ofArray(new byte[RingLayout.DATA])) < 0) {
            header.set(I64, RingLayout.CAPACITY, RingLayout.capacity(memory.byteSize()));
            header.copyFrom(MemorySegment.ofArray(FORMAT.blank(Format.HEADER_BYTES)));
        }
        try {
            check(file, memory.byteSize(), header);
        } catch (Damage other) {
            throw new IllegalArgumentException(
                    "the memory holds something other than a ring of its size: zero it", other);
        }
    }

    /** Whether the memory starts with a ring's header, of any version. */
    public static boolean isIn(MemorySegment memory) {
        MemorySegment magic = MemorySegment.ofArray(FORMAT.blank(Format.HEADER_BYTES));
        return memory.byteSize() >= RingLayout.MIN_BYTES && memory.get(I64, 0) == magic.get(I64, 0);
    }

    /** Stores the ring's generation. Call this after {@link #makeOrAdopt}, once the worker has assigned one. */
    public static void stamp(MemorySegment memory, int generation) {
        memory.set(I64, RingLayout.GENERATION, generation);
        Atomics.releaseInt(memory, RingLayout.DROPPED, 0);
    }

    static void repair(StoredRegion ring) throws IOException {
        try {
            check(ring);
        } catch (Damage lost) {
            boolean hasReaders = NamedReaders.startAfresh(ring);
            byte[] header = (hasReaders ? WITH_TABLE : FORMAT).blank(RingLayout.DATA);
            if (hasReaders) {
                MemorySegment.ofArray(header).set(I64, RingLayout.SIZE, ring.size());
                MemorySegment.ofArray(header).set(I64, RingLayout.HEAD, RingLayout.NAMED);
            }
            write(ring, header);
        }
    }

    static void check(StoredRegion ring) throws IOException {
        check(ring, read(ring.file()));
    }

    private static void check(StoredRegion ring, byte[] header) throws IOException {
        check(ring.file(), ring.shape().size(), MemorySegment.ofArray(header));
    }

    private static void check(Path file, long size, MemorySegment header) throws IOException {
        (header.get(I32, RingLayout.VERSION) == FORMAT.version() ? FORMAT : WITH_TABLE).check(file, header);
        if (header.get(I64, RingLayout.CAPACITY) != RingLayout.capacity(size)) {
            throw new Damage(file + " is damaged: it has the capacity of another ring");
        }
    }

    private static byte[] read(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return Arrays.copyOf(in.readNBytes(RingLayout.DATA), RingLayout.DATA);
        }
    }

    /** Writes the header, except the words of a reader, which may still be draining an adopted file. */
    private static void write(StoredRegion ring, byte[] header) throws IOException {
        MemorySegment bytes = MemorySegment.ofArray(header);
        boolean isNew = bytes.get(I64, RingLayout.CAPACITY) == 0;
        bytes.set(I64, RingLayout.CAPACITY, RingLayout.capacity(ring.shape().size()));
        bytes.set(I64, RingLayout.GENERATION, ring.generation());
        bytes.set(I32, RingLayout.DROPPED, 0);
        try (RandomAccessFile out = new RandomAccessFile(ring.file().toFile(), "rw")) {
            int start = isNew ? 0 : RingLayout.CAPACITY;
            out.seek(start);
            out.write(header, start, (isNew ? header.length : RingLayout.HELD) - start);
        }
        Disk.force(ring.file());
    }
}
