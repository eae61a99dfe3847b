package io.rdmo.internal.cli.demo;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** A producer's process. It knows nothing of the worker's crash: it enqueues, and flushes at the end. */
final class Producer {

    private Producer() {}

    /** Takes the directory, a producer number and the rounds. Prints a line, awaits one, and prints one when done. */
    static void main(String[] arguments) throws IOException {
        int producer = Integer.parseInt(arguments[1]);
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
            Target target = rdmo.target(Workload.TARGET);
            Endpoint endpoint = target.endpoint(Workload.endpoint(producer));
            endpoint.flush(DemoProcesses.PATIENCE);
            System.out.println();
            if (System.in.read() >= 0) {
                produce(target, endpoint, producer, Integer.parseInt(arguments[2]));
                System.out.println();
            }
        }
    }

    static void produce(Target target, Endpoint endpoint, int producer, int rounds) {
        Pointer tail = target.region(Workload.TAIL).pointer(0, target.region(Workload.LOG));
        Region table = target.region(Workload.TABLE);
        byte[] record = new byte[Workload.RECORD_BYTES];
        MemorySegment fields = MemorySegment.ofArray(record);
        Scatter rows = new Scatter();
        try (Batch batch = endpoint.batch()) {
            for (int round = 0; round < rounds; round++) {
                for (int i = 0; i < Workload.RECORDS_A_ROUND; i++) {
                    Workload.fill(fields, producer, (long) round * Workload.RECORDS_A_ROUND + i);
                    batch.append(tail, record);
                }
                Workload.fill(fields, producer, round);
                for (int entry = 0; entry < Workload.ROWS_A_ROUND; entry++) {
                    rows.put(table, Workload.rowOffset(producer, round, entry), record);
                }
                batch.scatter(rows);
                batch.commit();
                rows.clear();
            }
        }
        endpoint.flush(DemoProcesses.PATIENCE);
    }
}
