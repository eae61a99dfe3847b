package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.worker.Worker;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.ValueLayout;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;

/**
 * RDMO.PUSH to a worker in this process. Like Redis's stream, the ring holds a whole round, and is read only after it.
 * An answer says only that a record is queued, so the time includes the wait until the last record is in the ring.
 */
final class RespTrial implements Trial {
    private final Worker worker;
    private final Rdmo rdmo;
    private final RingReader reader;
    private final RespLoad load;
    private final Socket flushes;

    RespTrial(Case measured, Path directory, int count) throws IOException {
        int port = Programs.freePort();
        load = new RespLoad(measured, Contender.RDMO, port, count);
        long roundBytes = (long) count * (Long.BYTES + measured.recordBytes);
        rdmo = Rdmo.open(directory);
        Region ring = rdmo.target("bench").createRing("ring", roundBytes + 4096);
        reader = ring.reader();
        worker = Worker.builder()
                .sync(measured.isSync())
                .resp(Programs.LOOPBACK + ":" + port)
                .start(directory);
        flushes = new Socket(Programs.onLoopback(port).getAddress(), port);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        double answeredRate = load.run(number);
        double lagMillis = awaitApplied();
        int found = 0;
        while (reader.next()) {
            load.check(number, found++, reader.payload().toArray(ValueLayout.JAVA_BYTE));
            reader.release();
        }
        load.checkCount(found);
        return Map.of(MAIN, found / (found / answeredRate + lagMillis / 1e3), "ms_until_applied", lagMillis);
    }

    private double awaitApplied() throws IOException {
        long start = System.nanoTime();
        flushes.getOutputStream().write("*2\r\n$10\r\nRDMO.FLUSH\r\n$14\r\nbench/producer\r\n".getBytes(US_ASCII));
        String answer = new BufferedReader(new InputStreamReader(flushes.getInputStream(), US_ASCII)).readLine();
        if (!"+OK".equals(answer)) {
            throw new IOException("the worker answered a flush with " + answer);
        }
        return Trial.millis(start);
    }

    @Override
    public void close() throws IOException {
        try (rdmo;
                reader;
                flushes) {
            worker.close();
        }
    }
}
