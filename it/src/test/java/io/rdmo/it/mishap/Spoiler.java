package io.rdmo.it.mishap;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.mishap.Model.Item;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Picks files of a stopped directory, and changes single bits in them. It knows none of their layouts. */
record Spoiler(Storm storm) {
    private static final int READ_BYTES = 1 << 20;

    /** A file keeps its header, flags and counters within this many words of its start. */
    private static final int LEADING_WORDS = 96;

    /** The path on the disk of one file that the directory has. */
    String anyFile() throws IOException {
        String file = newest(storm.oneOf(List.of(
                "control",
                "catalogue",
                "events",
                "locks",
                "journal",
                "regions",
                "endpoints/p0/counters",
                "endpoints/p1/queue",
                "../../bells",
                "../../locks")));
        IO.println("  the file is " + file);
        return file;
    }

    /** That file of the target, or the last file with any data of that folder. */
    private String newest(String part) throws IOException {
        Path start = storm.host.outside(storm.inTarget(part));
        try (Stream<Path> files = Files.walk(start)) {
            Path last = files.filter(file -> Files.isRegularFile(file) && !file.endsWith("metadata.cq4t"))
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
            return Path.of(storm.inTarget(part))
                    .resolve(start.relativize(last))
                    .normalize()
                    .toString();
        }
    }

    /** Flips a bit in a leading word, or in one of the last that are not zero, and returns the file's path. */
    String flipIn(String part) throws IOException {
        String file = newest(part);
        ByteBuffer bytes = ByteBuffer.wrap(read(file));
        int words = bytes.capacity() / Long.BYTES;
        List<Integer> used = IntStream.range(0, words)
                .filter(word -> bytes.getLong(word * Long.BYTES) != 0)
                .boxed()
                .toList();
        int word = storm.random.nextInt(3) > 0
                ? storm.random.nextInt(Math.min(words, LEADING_WORDS))
                : storm.oneOf(used.subList(Math.max(0, used.size() - LEADING_WORDS), used.size()));
        // A low byte, mostly: a small error is the likeliest to pass for the truth.
        flip(file, word * Long.BYTES + storm.oneOf(List.of(0, 0, 0, 1, 1, 2, 4, 4, 7)));
        return file;
    }

    /** Flips a bit of an item's record in its producer's newest queue file. */
    void flipIn(Item item) throws IOException {
        String file = newest("endpoints/p" + item.producer() + "/queue");
        int offset = new String(read(file), ISO_8859_1).indexOf(new String(item.record(), ISO_8859_1));
        assertThat(offset).as("the offset of %s in %s", item, file).isPositive();
        flip(file, offset + storm.random.nextInt(item.record().length));
    }

    private byte[] read(String file) throws IOException {
        try (InputStream in = Files.newInputStream(storm.host.outside(file))) {
            return in.readNBytes(READ_BYTES);
        }
    }

    private void flip(String file, int offset) throws IOException {
        int mask = 1 << storm.random.nextInt(Byte.SIZE);
        IO.println("  byte " + offset + " of " + file + " is changed by " + mask);
        try (RandomAccessFile bytes =
                new RandomAccessFile(storm.host.outside(file).toFile(), "rw")) {
            bytes.seek(offset);
            int old = bytes.read();
            bytes.seek(offset);
            bytes.write(old ^ mask);
        }
    }
}
