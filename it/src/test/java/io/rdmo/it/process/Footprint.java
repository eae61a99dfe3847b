package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a process holds: all its descriptors, and its mappings of the sandbox's files, deleted ones too. */
record Footprint(long descriptors, long mappings) {
    static Footprint of(Sandbox sandbox, long pid) throws IOException {
        Path process = Path.of("/proc", Long.toString(pid));
        return new Footprint(
                Disk.list(process.resolve("fd")).size(),
                Files.readAllLines(process.resolve("maps")).stream()
                        .filter(line -> line.contains(sandbox.directory().toString()))
                        .count());
    }

    /** A worker may or may not have its next journal file ready, and an endpoint's next queue file. */
    void requireLevelWith(Footprint earlier) {
        assertThat(descriptors).as("descriptors").isLessThanOrEqualTo(earlier.descriptors);
        assertThat(mappings).as("mappings").isLessThanOrEqualTo(earlier.mappings + 2);
    }

    /** The blocks that the directory takes, apart from its regions. Java cannot tell them for a sparse file. */
    static long diskBytes(Sandbox sandbox) throws IOException, InterruptedException {
        Process du = new ProcessBuilder(
                        "du", "-sB1", "--exclude=regions", sandbox.directory().toString())
                .redirectError(Redirect.DISCARD)
                .start();
        String total = new String(du.getInputStream().readAllBytes(), UTF_8);
        // It fails if a file vanishes under it, and its total holds all the same.
        du.waitFor();
        return Long.parseLong(total.substring(0, total.indexOf('\t')));
    }

    static void awaitDiskWithin(Sandbox sandbox, long limitBytes) {
        eventually()
                .untilAsserted(() -> assertThat(diskBytes(sandbox)).as("disk").isLessThanOrEqualTo(limitBytes));
    }

    /** The live heap of a {@link WorkerMain}. */
    static long heapBytes(Jvm worker) throws IOException {
        long question = worker.linesStarting("heap ").size();
        worker.tell(question);
        return Long.parseLong(worker.await("heap " + question + ": "));
    }
}
