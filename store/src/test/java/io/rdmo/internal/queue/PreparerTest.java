package io.rdmo.internal.queue;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.Sandbox;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Other threads prepare a steady writer's pages and files, within bounds on threads and disk. */
class PreparerTest {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;
    private static final int BATCH = 32 * KIB;

    /** By this offset of its first file, a writer has shown that it is steady. */
    private static final int STEADY = 512 * KIB;

    /** The writer has asked for its next file, and has room for more batches in the current one. */
    private static final int NEAR_THE_END = QueueLayout.BYTES - 512 * KIB;

    /** What the page on operations allows an open endpoint, besides three times its last batch. */
    private static final long DOCUMENTED_BYTES = 33 * MIB / 10;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private static EndpointStore endpoint(Directory directory, String name) throws IOException {
        return directory.target("collector").endpoint(name);
    }

    private SteadyWriter open() throws IOException {
        return sandbox.own(new SteadyWriter(endpoint(sandbox.store(), "sensor")));
    }

    private static long countThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("rdmo-queue"))
                .count();
    }

    enum Stream {
        FAST,
        SLOW,
        /** Streams, and then pauses until its whole files have been given back. */
        SLOWING,
        SYNC,
        FIFTH
    }

    /** Writes past the end of a file, and marks for a tracer where its steady part starts and ends. */
    static final class TracedMain {
        public static void main(String[] arguments) throws IOException {
            Stream stream = Stream.valueOf(arguments[1]);
            int length = Integer.parseInt(arguments[2]);
            EndpointStore endpoint = endpoint(Directory.open(Path.of(arguments[0])), "sensor");
            endpoint.target().control().setSync(stream == Stream.SYNC);
            List<LockFile> others = new ArrayList<>();
            while (stream == Stream.FIFTH && others.size() < 4) {
                others.add(endpoint.countAsStreaming());
            }
            try (SteadyWriter writer = new SteadyWriter(endpoint)) {
                writer.writeUpTo(1, Math.max(STEADY, 4 * length), length);
                IO.println("thread "
                        + Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
                Files.createDirectory(Path.of("steady-starts"));
                if (stream == Stream.SLOW) {
                    // Too long for a file of a writer that streams.
                    eventually().during(Duration.ofSeconds(2)).until(() -> true);
                }
                int file = 2;
                writer.writeUpTo(file, 16 * MIB, length);
                if (stream == Stream.SLOWING) {
                    // On a busy machine the first file may have taken too long for a stream.
                    while (writer.counters.reusingPart() == 0) {
                        writer.writeUpTo(++file, 16 * MIB, length);
                    }
                    eventually().until(() -> writer.counters.reusingPart() == 0);
                }
                if (stream == Stream.FAST || stream == Stream.SLOWING) {
                    writer.writeUpTo(file + 1, 20 * MIB, length);
                }
                Files.createDirectory(Path.of("steady-ends"));
                IO.println("reusing " + writer.counters.reusingPart());
                writer.assertQueueIsWhole();
            }
            others.forEach(LockFile::close);
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"FAST, 32768", "SLOW, 32768", "SYNC, 32768", "FIFTH, 32768", "SLOWING, 3000000"})
    void aSteadyWriterAllocatesNoPageAndStartsNoFileItself(Stream stream, String length) throws Exception {
        Path trace = sandbox.file("trace");
        String traced = "trace=madvise,fallocate,ftruncate,mmap,munmap,/^(link|rename|unlink|mkdir)";
        List<String> strace = List.of("strace", "-f", "--seccomp-bpf", "-o", trace.toString(), "-e", traced);
        Needs.requireWrapper(strace, "strace");

        Jvm jvm = Jvm.brief(sandbox, strace, TracedMain.class, stream.name(), length);
        jvm.finish(0);

        String writer = jvm.await("thread ") + " ";
        Pattern preparing = Pattern.compile("MADV_POPULATE_WRITE|fallocate\\(\\d+, 0,|ftruncate\\(|MAP_SHARED|/queue/"
                + "|munmap\\(\\w+, " + QueueLayout.BYTES);
        List<String> calls = Files.readAllLines(trace).stream()
                .dropWhile(call -> !call.contains("steady-starts"))
                .takeWhile(call -> !call.contains("steady-ends"))
                .filter(preparing.asPredicate())
                .toList();
        assertThat(calls).filteredOn(call -> call.startsWith(writer)).isEmpty();
        assertThat(calls)
                .anyMatch(call -> call.contains("MADV_POPULATE_WRITE"))
                .anyMatch(call -> call.contains("0010V.cq4"));
        if (stream != Stream.FAST) {
            assertThat(jvm.await("reusing ")).isEqualTo("0");
        }
    }

    @Test
    void aQuietWriterHasNoThreadAndNothingAhead() throws Exception {
        SteadyWriter writer = open();

        writer.writeUpTo(1, 200 * KIB, KIB);

        assertThat(countThreads()).isZero();
        assertThat(Stored.allocatedBytes(writer.endpoint.queue())).isLessThan(256 * KIB + 100 * KIB);
    }

    @Tag("slow")
    @Test
    void theThreadsEndWhenTheWriterFallsQuietAndComeBackWithIt() throws IOException {
        SteadyWriter writer = open();
        writer.writeUpTo(1, STEADY, BATCH);
        assertThat(countThreads()).isPositive();

        eventually().until(() -> countThreads() == 0);
        writer.writeUpTo(1, 4 * MIB, BATCH);

        assertThat(countThreads()).isPositive();
        writer.assertQueueIsWhole();
    }

    @Test
    void whatIsAheadOfAWriterStaysWithinItsBoundAcrossFilesAndGoesWithTheWriter() throws Exception {
        EndpointStore endpoint = endpoint(sandbox.store(), "sensor");
        endpoint.target().control().setBacklogLimit(MIB);
        long written = 0;
        try (SteadyWriter writer = new SteadyWriter(endpoint)) {
            for (int offset = 0; offset < 2 * QueueLayout.BYTES - MIB / 2; offset += 700 * KIB) {
                writer.writeUpTo(1 + offset / QueueLayout.BYTES, offset % QueueLayout.BYTES, BATCH);
                written = writer.counters.tail().volume();
                assertThat(Stored.allocatedBytes(endpoint.queue()) - written)
                        .as("at %d", offset)
                        .isLessThan(DOCUMENTED_BYTES + 3 * BATCH + written / 100);
            }
            assertThat(Stored.queueFiles(endpoint.queue())).hasSize(3);
        }

        assertThat(Stored.queueFiles(endpoint.queue())).hasSize(2);
        assertThat(Stored.allocatedBytes(endpoint.queue()) - written).isLessThan(MIB / 2 + written / 100);
    }

    /** The property {@code rdmo.writers} sets how many, up to 1,024. Creating that many takes half a minute. */
    @Tag("slow")
    @Test
    void manyBusyWritersShareAFewThreadsAndStayWithinTheirDisk() throws Exception {
        Directory directory = sandbox.store();
        List<SteadyWriter> writers = new ArrayList<>();
        while (writers.size() < Integer.getInteger("rdmo.writers", 48)) {
            writers.add(sandbox.own(new SteadyWriter(endpoint(directory, "sensor-" + writers.size()))));
        }

        for (int round = 0; round < 34; round++) {
            for (SteadyWriter writer : writers) {
                writer.enqueue(8 * KIB);
            }
        }

        for (SteadyWriter writer : writers) {
            writer.write(Long.BYTES);
        }
        assertThat(countThreads()).isBetween(1L, (long) Preparer.THREADS);
        assertThat(Stored.allocatedBytes(sandbox.directory()) / writers.size()).isBetween((long) MIB, DOCUMENTED_BYTES);
    }

    /** Stops with its next file prepared, and waits to be killed. */
    static final class DoomedMain {
        public static void main(String[] arguments) throws IOException {
            SteadyWriter writer = new SteadyWriter(endpoint(Directory.open(Path.of(arguments[0])), "sensor"));
            writer.writeUpTo(1, NEAR_THE_END, BATCH);
            IO.println("wrote " + writer.sequence());
            IO.readln();
        }
    }

    @Tag("slow")
    @Test
    void aKilledWriterLosesNothingAndItsPreparedFileIsDeleted() throws IOException {
        Jvm jvm = Jvm.brief(sandbox, DoomedMain.class);
        long wrote = Long.parseLong(jvm.await("wrote "));
        List<Path> files = Stored.queueFiles(endpoint(sandbox.store(), "sensor").queue());
        jvm.kill();

        SteadyWriter writer = open();

        assertThat(files).hasSize(2);
        assertThat(files.getLast()).doesNotExist();
        assertThat(writer.sequence()).isEqualTo(wrote);
        writer.write(BATCH);
        writer.assertQueueIsWhole();
    }

    /** Fills its disk before the preparer needs a page, before it needs a file, and after it has made that file. */
    static final class FullDiskMain {
        public static void main(String[] arguments) throws IOException {
            Path filler = Path.of("disk/filler");
            try (SteadyWriter writer = new SteadyWriter(endpoint(Directory.open(Path.of("disk/rdmo")), "sensor"))) {
                for (long place : List.of(
                        Position.of(1, 8 * MIB), Position.of(1, NEAR_THE_END - MIB), Position.of(2, NEAR_THE_END))) {
                    writer.writeUpTo(Position.file(place), Position.offset(place), BATCH);
                    assertThatIOException().isThrownBy(() -> fill(filler));

                    assertThatIOException()
                            .isThrownBy(() -> writer.writeUpTo(4, 0, BATCH))
                            .withMessageContaining("No space left on device");
                    assertThatIOException()
                            .isThrownBy(() -> writer.write(BATCH))
                            .withMessageContaining("No space left on device");

                    Files.delete(filler);
                    writer.write(BATCH);
                    writer.assertQueueIsWhole();
                }
            }
        }

        private static void fill(Path filler) throws IOException {
            try (InputStream zeros = Files.newInputStream(Path.of("/dev/zero"))) {
                Files.copy(zeros, filler);
            }
        }
    }

    @Tag("slow")
    @Test
    void aDiskThatFillsUnderThePreparerIsAnOrdinaryErrorAndLosesNothing() throws Exception {
        String mount = "mount -t tmpfs -o size=150m rdmo \"$0\" && exec \"$@\"";
        String disk = Files.createDirectory(sandbox.file("disk")).toString();
        List<String> smallDisk = List.of("unshare", "--mount", "sh", "-c", mount, disk);
        Needs.requireWrapper(smallDisk, "root and unshare");

        Jvm.brief(sandbox, smallDisk, FullDiskMain.class).finish();
    }
}
