package io.rdmo.it.mishap;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the producers send, and what memory must then hold. It uses nothing of rdmo's. Each producer sends numbered
 * items, and each item is four requests: its record is appended to the log and pushed to the ring, its weight is added
 * to the sum, and its number is written to the producer's slot.
 */
final class Model {
    static final String TARGET = "main";
    static final int PRODUCERS = 2;

    // Offsets in the region "words".
    static final int TAIL = 0;
    static final int SUM = 8;
    static final int SLOTS = 16;

    static final int LOG_BYTES = 16 << 20;
    private static final int NAME_BYTES = 2 * Integer.BYTES;

    private Model() {}

    record Item(int producer, int number) {
        static Item at(ByteBuffer bytes, int offset) {
            return new Item(bytes.getInt(offset) - 1, bytes.getInt(offset + Integer.BYTES));
        }

        byte[] record() {
            byte[] bytes = new byte[NAME_BYTES + number % 29];
            new Random(weight()).nextBytes(bytes);
            return ByteBuffer.wrap(bytes).putInt(producer + 1).putInt(number).array();
        }

        long weight() {
            return (long) (number + 1) << (8 * producer);
        }

        byte[] slot() {
            return ByteBuffer.allocate(Long.BYTES)
                    .order(LITTLE_ENDIAN)
                    .putLong(number + 1)
                    .array();
        }
    }

    /** Fails unless the regions hold each producer's first items once and in order, but for those that are lost. */
    static void checkMemory(Path regions, int count, BiPredicate<Integer, Integer> isLost) throws IOException {
        ByteBuffer words = ByteBuffer.wrap(read(regions, "words", 64)).order(LITTLE_ENDIAN);
        List<List<Item>> items = IntStream.range(0, PRODUCERS)
                .mapToObj(producer -> IntStream.range(0, count)
                        .filter(number -> !isLost.test(producer, number))
                        .mapToObj(number -> new Item(producer, number))
                        .toList())
                .toList();
        int bytes = items.stream()
                .flatMap(List::stream)
                .mapToInt(item -> item.record().length)
                .sum();
        assertThat(words.getLong(TAIL)).as("the log's pointer").isEqualTo(bytes);
        assertThat(words.getLong(SUM))
                .as("the sum")
                .isEqualTo(items.stream()
                        .flatMap(List::stream)
                        .mapToLong(Item::weight)
                        .sum());
        for (int producer = 0; producer < PRODUCERS; producer++) {
            assertThat(words.getLong(SLOTS + producer * Long.BYTES))
                    .as("the slot of producer %d", producer)
                    .isEqualTo(items.get(producer).getLast().number + 1L);
        }
        checkLog(read(regions, "log", bytes + 4096), bytes, items);
    }

    private static void checkLog(byte[] log, int end, List<List<Item>> items) {
        int[] next = new int[PRODUCERS];
        for (int at = 0; at < end; ) {
            int producer = Item.at(ByteBuffer.wrap(log), at).producer;
            assertThat(producer).as("the producer at offset %d", at).isBetween(0, PRODUCERS - 1);
            Item expected = items.get(producer).get(next[producer]++);
            byte[] record = expected.record();
            if (!Arrays.equals(log, at, at + record.length, record, 0, record.length)) {
                throw new AssertionError("offset " + at + " of the log does not hold " + expected);
            }
            at += record.length;
        }
        assertThat(Arrays.copyOfRange(log, end, log.length))
                .as("past the log's pointer")
                .containsOnly(0);
    }

    private static byte[] read(Path regions, String name, int length) throws IOException {
        try (Stream<Path> files = Files.list(regions);
                InputStream in = Files.newInputStream(
                        files.filter(file -> file.getFileName().toString().startsWith(name + "."))
                                .findAny()
                                .orElseThrow())) {
            return in.readNBytes(length);
        }
    }
}
