package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The program that writes a round's records to a port on loopback, which is the same program for rdmo and for Redis.
 * A record is a number of 64 digits. Python counts up, and {@code redis-benchmark} can only repeat one record.
 */
record RespLoad(Case measured, Contender system, int port, int count) {
    static final String PYTHON = System.getProperty("rdmo.python", "/usr/bin/python3");

    private static final int CONNECTIONS = 4;
    private static final int PIPELINE = 64;

    /** Returns the records a second, by the program's own clock. */
    double run(int round) throws IOException, InterruptedException {
        if (measured == Case.RESP_PYTHON) {
            return Double.parseDouble(output(python(round)));
        }
        // The last line is "command","records a second",...
        String report = output(new ProcessBuilder(redisBenchmark(round)));
        return Double.parseDouble(report.lines().toList().getLast().split("\"", -1)[3]);
    }

    private ProcessBuilder python(int round) {
        Path checkout = Path.of(System.getProperty("rdmo.checkout"));
        ProcessBuilder python = new ProcessBuilder(
                PYTHON,
                "-B",
                checkout.resolve("bench/src/main/python/resp_python.py").toString(),
                system.isRdmo() ? "rdmo" : "redis",
                Integer.toString(port),
                Long.toString(number(round, 0)),
                Integer.toString(count));
        python.environment()
                .put("PYTHONPATH", checkout.resolve("clients/python").toString());
        return python;
    }

    private List<String> redisBenchmark(int round) {
        List<String> command = new ArrayList<>(List.of(String.format(
                        Locale.ROOT,
                        "redis-benchmark --csv -h %s -p %d -c %d -P %d -n %d %s %064d",
                        Programs.LOOPBACK,
                        port,
                        CONNECTIONS,
                        measured == Case.RESP_PUSH ? 1 : PIPELINE,
                        count,
                        system.isRdmo() ? "RDMO.PUSH bench/producer * ring" : "XADD ring * p",
                        number(round, 0))
                .split(" ", -1)));
        if (system.isRdmo() && measured.isSync()) {
            command.add("--flush");
        }
        return command;
    }

    private static String output(ProcessBuilder program) throws IOException, InterruptedException {
        Process process = program.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String output = new String(process.getInputStream().readAllBytes(), US_ASCII);
        if (process.waitFor() != 0) {
            throw new IOException(program.command().getFirst() + " failed: " + output);
        }
        return output.strip();
    }

    private long number(int round, int record) {
        return (long) round * count + (measured == Case.RESP_PYTHON ? record : 0);
    }

    /** Throws unless those are the bytes of that record. */
    void check(int round, int record, byte[] found) {
        String digits = Long.toString(number(round, record));
        if (!new String(found, US_ASCII).equals("0".repeat(measured.recordBytes - digits.length()) + digits)) {
            throw new IllegalStateException("record " + record + " of round " + round + " is not what was sent");
        }
    }

    /** Throws unless that is how many records a round sends. */
    void checkCount(long found) {
        if (found != count) {
            throw new IllegalStateException(found + " records were written, of " + count + " that were sent");
        }
    }
}
