package io.rdmo.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** XADD to a Redis that keeps a log, and forces it before each answer if the case has rdmo do so. */
final class RedisXaddTrial implements Trial {
    private static final int END_OF_LINE_BYTES = 2;

    private final RedisServer redis;
    private final RespLoad load;

    RedisXaddTrial(Case measured, Path directory, int count) throws IOException, InterruptedException {
        int port = Programs.freePort();
        load = new RespLoad(measured, Contender.REDIS_XADD, port, count);
        redis = RedisServer.overTcp(directory, port, measured.isSync() ? RedisServer.FORCED_LOG : RedisServer.LOG);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        double rate = load.run(number);
        redis.send("XRANGE ring - +");
        load.checkCount(redis.readNumber('*'));
        for (int record = 0; record < load.count(); record++) {
            // An entry is [id, [field, value]].
            redis.readNumber('*');
            readString();
            redis.readNumber('*');
            readString();
            load.check(number, record, readString());
        }
        redis.send("DEL ring");
        redis.readNumber(':');
        return Map.of(MAIN, rate);
    }

    private byte[] readString() throws IOException {
        byte[] string = redis.in.readNBytes(Math.toIntExact(redis.readNumber('$')));
        redis.in.skipNBytes(END_OF_LINE_BYTES);
        return string;
    }

    @Override
    public void close() throws IOException {
        redis.close();
    }
}
