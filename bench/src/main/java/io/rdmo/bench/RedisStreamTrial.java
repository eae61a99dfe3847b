package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;

/**
 * One consumer of a group reads a Redis stream over TCP with XREADGROUP, and acknowledges each batch with one XACK,
 * which goes out with the next read. The stream is filled before the clock starts, so only the consumer is timed.
 */
final class RedisStreamTrial implements Trial {
    private static final int BATCH = 1024;
    private static final String END_OF_LINE = "\r\n";
    private static final String PAIR = "*2\r\n";
    private static final String KEY = bulk("ring");
    private static final String GROUP = bulk("group");
    private static final String FIELD = bulk("p");
    private static final byte[] READ = ascii("XREADGROUP GROUP group consumer COUNT " + BATCH + " STREAMS ring >\r\n");

    /** Every id has this length, so that the client can skip what it already knows of an answer. */
    private static final int ID_BYTES = bulk(id(0)).length();

    private final RedisServer redis;
    private final int recordBytes;
    private final int count;
    private final int bytesBeforePayload;
    private final int entryBytes;
    private final byte[] answer;
    private final byte[] ids = new byte[BATCH * ID_BYTES];
    private final byte[] log;

    RedisStreamTrial(Path directory, int recordBytes, int count) throws IOException, InterruptedException {
        this.recordBytes = recordBytes;
        this.count = count;
        bytesBeforePayload = (PAIR + FIELD + "$" + recordBytes + END_OF_LINE).length();
        entryBytes = PAIR.length() + ID_BYTES + bytesBeforePayload + recordBytes + END_OF_LINE.length();
        answer = new byte[BATCH * entryBytes];
        log = new byte[count * recordBytes];
        redis = RedisServer.overTcp(directory);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(recordBytes, number);
        redis.send("XGROUP CREATE ring group 0 MKSTREAM");
        expect("+OK\r\n");
        for (int first = 0; first < count; first += BATCH) {
            add(payloads, first, Math.min(count, first + BATCH));
        }
        long start = System.nanoTime();
        redis.out.write(READ);
        redis.out.flush();
        for (int first = 0; first < count; first += BATCH) {
            consume(first, Math.min(BATCH, count - first));
        }
        double rate = Trial.rate(count, start);
        payloads.checkInOrder(count, MemorySegment.ofArray(log));
        redis.send("DEL ring");
        expect(":1\r\n");
        return Map.of(MAIN, rate);
    }

    private void add(Payloads payloads, int first, int end) throws IOException {
        for (int record = first; record < end; record++) {
            redis.out.write(
                    ascii("*5\r\n" + bulk("XADD") + KEY + bulk(id(record)) + FIELD + "$" + recordBytes + END_OF_LINE));
            redis.out.write(payloads.pool, payloads.start(record), recordBytes);
            redis.out.write(ascii(END_OF_LINE));
        }
        redis.out.flush();
        redis.in.skipNBytes((long) (end - first) * ID_BYTES);
    }

    private void consume(int first, int entries) throws IOException {
        expect("*1\r\n*2\r\n" + KEY + "*" + entries + END_OF_LINE);
        redis.in.readFully(answer, 0, entries * entryBytes);
        for (int entry = 0; entry < entries; entry++) {
            int id = entry * entryBytes + PAIR.length();
            System.arraycopy(answer, id, ids, entry * ID_BYTES, ID_BYTES);
            System.arraycopy(
                    answer, id + ID_BYTES + bytesBeforePayload, log, (first + entry) * recordBytes, recordBytes);
        }
        redis.out.write(ascii("*" + (3 + entries) + END_OF_LINE + bulk("XACK") + KEY + GROUP));
        redis.out.write(ids, 0, entries * ID_BYTES);
        if (first + entries < count) {
            redis.out.write(READ);
        }
        redis.out.flush();
        expect(":" + entries + END_OF_LINE);
    }

    private void expect(String wanted) throws IOException {
        String found = new String(redis.in.readNBytes(wanted.length()), US_ASCII);
        if (!found.equals(wanted)) {
            throw new IOException("redis-server answered " + found.strip() + ", not " + wanted.strip());
        }
    }

    private static String id(int record) {
        return "1-" + (10_000_000 + record);
    }

    private static String bulk(String text) {
        return "$" + text.length() + END_OF_LINE + text + END_OF_LINE;
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    @Override
    public void close() throws IOException {
        redis.close();
    }
}
