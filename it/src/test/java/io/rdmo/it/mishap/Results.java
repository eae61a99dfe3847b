package io.rdmo.it.mishap;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.rdmo.it.mishap.Model.Item;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The consumer's own store, which no mishap touches. A line never crosses a page, so no kill tears one. */
final class Results {
    private static final int LINE_BYTES = 32;
    private static final Line FORGOTTEN = new Line(0, 0, new Item(0, 0));

    private final Path file;
    private final int[] next = new int[Model.PRODUCERS];
    private final boolean[] mayRepeat = new boolean[Model.PRODUCERS];
    private long checkedBytes;

    /** A record that was handled, with its place in the ring. */
    record Line(long generation, long position, Item item) {}

    Results(Path file) {
        this.file = file;
    }

    void add(Line line) throws IOException {
        ByteBuffer bytes =
                ByteBuffer.allocate(LINE_BYTES).putLong(line.generation).putLong(line.position);
        Files.write(
                file,
                bytes.putInt(line.item.producer()).putInt(line.item.number()).array(),
                CREATE,
                APPEND);
    }

    /** Makes the consumer start at the ring's oldest record, and lets that repeat what it has handled. */
    void forgetPosition() throws IOException {
        add(FORGOTTEN);
    }

    Line last() throws IOException {
        try (RandomAccessFile lines = new RandomAccessFile(file.toFile(), "rw")) {
            return lines.length() == 0 ? FORGOTTEN : read(lines, lines.length() - LINE_BYTES);
        }
    }

    private static Line read(RandomAccessFile lines, long offset) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(LINE_BYTES);
        lines.seek(offset);
        lines.readFully(bytes.array());
        return new Line(bytes.getLong(), bytes.getLong(), new Item(bytes.getInt(), bytes.getInt()));
    }

    /** Fails unless each new line is its producer's next item. Returns whether each producer has reached the goal. */
    boolean reaches(int goal) throws IOException {
        try (RandomAccessFile lines = new RandomAccessFile(file.toFile(), "rw")) {
            for (; checkedBytes + LINE_BYTES <= lines.length(); checkedBytes += LINE_BYTES) {
                check(read(lines, checkedBytes));
            }
        }
        return Arrays.stream(next).allMatch(number -> number == goal);
    }

    private void check(Line line) {
        if (line.equals(FORGOTTEN)) {
            Arrays.fill(mayRepeat, true);
            return;
        }
        int producer = line.item.producer();
        int number = line.item.number();
        if (number > next[producer] || (number < next[producer] && !mayRepeat[producer])) {
            throw new AssertionError("the consumer got " + line + ", and item " + next[producer] + " was due");
        }
        next[producer] = number + 1;
        mayRepeat[producer] = false;
    }
}
