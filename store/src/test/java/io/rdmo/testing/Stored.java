package io.rdmo.testing;

import static io.rdmo.internal.memory.Layouts.I32;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads and spoils stored files, from their documented layouts alone. */
public final class Stored {
    private static final int METADATA = 0x4000_0000;

    private Stored() {}

    /** A batch, or a journal's entry. Its first word is what publishes it. */
    public record Place(Path file, int offset, int length) {
        public void put(int at, int word) throws IOException {
            putInt(file, offset + at, word);
        }
    }

    public static byte[] read(Path file, long offset, int length) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "r")) {
            byte[] bytes = new byte[length];
            stored.seek(offset);
            stored.readFully(bytes);
            return bytes;
        }
    }

    public static void write(Path file, long offset, byte[] bytes) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "rw")) {
            stored.seek(offset);
            stored.write(bytes);
        }
    }

    public static int getInt(Path file, long offset) throws IOException {
        return MemorySegment.ofArray(read(file, offset, 4)).get(I32, 0);
    }

    public static void putInt(Path file, long offset, int word) throws IOException {
        write(
                file,
                offset,
                ByteBuffer.allocate(4)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(word)
                        .array());
    }

    public static void putLong(Path file, long offset, long word) throws IOException {
        write(
                file,
                offset,
                ByteBuffer.allocate(8)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(word)
                        .array());
    }

    public static void cut(Path file, long length) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "rw")) {
            stored.setLength(length);
        }
    }

    public static List<Path> queueFiles(Path queue) throws IOException {
        List<Path> files = new ArrayList<>();
        for (Path part : Disk.list(queue)) {
            Disk.list(part).stream()
                    .filter(file -> file.toString().endsWith(".cq4"))
                    .forEach(files::add);
        }
        return files;
    }

    /** The batches of a whole queue from which nothing has expired. */
    public static List<Place> batches(Path queue) throws IOException {
        List<Place> batches = new ArrayList<>();
        for (Path file : queueFiles(queue)) {
            int offset = 0;
            for (int header = getInt(file, 0); header > 0; header = getInt(file, offset)) {
                if (header >>> 29 == 1) {
                    int length = getInt(file, offset + 8L) + (header & 0xFFFF);
                    batches.add(new Place(file, offset, length));
                    offset += (length + 7) & ~7;
                } else if ((header & METADATA) == 0 && getInt(file, offset + 8L) == 2) {
                    offset = (offset + 12 + 7) & ~7;
                } else {
                    if ((header & METADATA) == 0) {
                        // In version 1 a batch is a whole excerpt.
                        batches.add(new Place(file, offset, 4 + header));
                    }
                    offset += (4 + (header & ~METADATA) + 3) & ~3;
                }
            }
        }
        return batches;
    }

    /** The offset of the excerpt that a batch is the first of. */
    public static int claimBefore(Place batch) throws IOException {
        return batch.offset() - (getInt(batch.file(), batch.offset() - 4L) == 2 ? 12 : 16);
    }

    /** The entries of a journal's retained files. */
    public static List<Place> entries(Path journal) throws IOException {
        List<Place> entries = new ArrayList<>();
        for (Path file : Disk.list(journal)) {
            int offset = 64;
            for (int length = getInt(file, offset); length > 0; length = getInt(file, offset)) {
                entries.add(new Place(file, offset, 24 + length));
                offset += (24 + length + 7) & ~7;
            }
        }
        return entries;
    }

    /** The disk that a tree takes, which leaves out its holes. */
    public static long allocatedBytes(Path tree) throws IOException, InterruptedException {
        // It complains of a file that goes while it counts, and still gives the sum.
        Process du = new ProcessBuilder("du", "-sk", tree.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (InputStream out = du.getInputStream()) {
            String line = new String(out.readAllBytes(), ISO_8859_1);
            du.waitFor();
            return Long.parseLong(line.substring(0, line.indexOf('\t'))) << 10;
        }
    }
}
