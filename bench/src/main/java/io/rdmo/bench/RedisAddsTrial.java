package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;

/** The adds of {@link FetchedAdds} as INCRBY, to a Redis with no log, with as many in flight. Each answer is checked. */
final class RedisAddsTrial implements Trial {
    private static final int PIPELINE = FetchedAdds.WINDOW / 2;

    private final RedisServer redis;
    private final int count;
    /** Encoded beforehand, so that the client's own speed does not count against Redis. */
    private final byte[][] commands = new byte[Adds.COUNTERS][];

    private final long[] sums = new long[Adds.COUNTERS];

    RedisAddsTrial(Path directory, int count) throws IOException, InterruptedException {
        this.count = count;
        Arrays.setAll(
                commands,
                counter -> String.format(Locale.ROOT, "*3\r\n$6\r\nINCRBY\r\n$4\r\n%04d\r\n$1\r\n7\r\n", counter)
                        .getBytes(US_ASCII));
        redis = RedisServer.overUnixSocket(directory, RedisServer.NO_LOG);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        long start = System.nanoTime();
        for (int first = 0; first < count + PIPELINE; first += PIPELINE) {
            for (int add = first; add < Math.min(count, first + PIPELINE); add++) {
                redis.out.write(commands[Adds.counterOf(add)]);
            }
            redis.out.flush();
            for (int add = Math.max(0, first - PIPELINE); add < Math.min(count, first); add++) {
                sums[Adds.counterOf(add)] += 7;
                if (redis.readNumber(':') != sums[Adds.counterOf(add)]) {
                    throw new IllegalStateException("the answer to add " + add + " is wrong");
                }
            }
        }
        return Map.of(MAIN, Trial.rate(count, start));
    }

    @Override
    public void close() throws IOException {
        redis.close();
    }
}
