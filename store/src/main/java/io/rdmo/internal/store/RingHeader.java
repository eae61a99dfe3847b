package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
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

    private RingHeader() {}

    /** A file that was a ring of this size keeps its records and positions. Any other file must start with zeros. */
    static void makeOrAdopt(StoredRegion ring, long target) throws IOException {
        byte[] header = read(ring);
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
            write(ring, FORMAT.blank(RingLayout.DATA));
        }
    }

    static void check(StoredRegion ring) throws IOException {
        check(ring, read(ring));
    }

    private static void check(StoredRegion ring, byte[] header) throws IOException {
        check(ring.file(), ring.shape().size(), MemorySegment.ofArray(header));
    }

    private static void check(Path file, long size, MemorySegment header) throws IOException {
        FORMAT.check(file, header);
        if (header.get(I64, RingLayout.CAPACITY) != RingLayout.capacity(size)) {
            throw new Damage(file + " is damaged: it has the capacity of another ring");
        }
    }

    private static byte[] read(StoredRegion ring) throws IOException {
        try (var in = Files.newInputStream(ring.file())) {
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
            out.write(header, 0, isNew ? header.length : RingLayout.HELD);
        }
        Disk.force(ring.file());
    }
}
