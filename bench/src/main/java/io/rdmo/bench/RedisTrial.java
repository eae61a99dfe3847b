package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.util.Map;

/** APPEND to a Redis, from one client that waits for the answers to each pipeline of 256. Each round has a new key. */
final class RedisTrial implements Trial {
    private static final byte[] END_OF_LINE = {'\r', '\n'};

    private final int recordBytes;
    private final int count;
    private final RedisServer redis;
    private final OutputStream out;

    RedisTrial(RedisServer redis, int recordBytes, int count) {
        this.recordBytes = recordBytes;
        this.count = count;
        this.redis = redis;
        out = redis.out;
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(recordBytes, number);
        String key = "log" + number;
        byte[] command = "*3\r\n$6\r\nAPPEND\r\n$%d\r\n%s\r\n$%d\r\n"
                .formatted(key.length(), key, recordBytes)
                .getBytes(US_ASCII);
        long start = System.nanoTime();
        for (int first = 0; first < count; first += Calls.AWAITED_RECORDS) {
            append(command, payloads, first, Math.min(count, first + Calls.AWAITED_RECORDS));
        }
        double rate = Trial.rate(count, start);
        check(key, payloads);
        return Map.of(MAIN, rate);
    }

    private void append(byte[] command, Payloads payloads, int first, int end) throws IOException {
        for (int record = first; record < end; record++) {
            out.write(command);
            out.write(payloads.pool, payloads.start(record), recordBytes);
            out.write(END_OF_LINE);
        }
        out.flush();
        for (int record = first; record < end; record++) {
            redis.readNumber(':');
        }
    }

    private void check(String key, Payloads payloads) throws IOException {
        redis.send("GETDEL " + key);
        byte[] log = new byte[Math.toIntExact(redis.readNumber('$'))];
        redis.in.readFully(log);
        redis.in.skipNBytes(END_OF_LINE.length);
        if (log.length != count * recordBytes) {
            throw new IllegalStateException("the log has " + log.length + " bytes after " + count + " appends");
        }
        payloads.checkInOrder(count, MemorySegment.ofArray(log));
    }

    @Override
    public void close() throws IOException {
        redis.close();
    }
}
