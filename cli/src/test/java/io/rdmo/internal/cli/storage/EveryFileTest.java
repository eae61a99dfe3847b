package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.os.Boot;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Stored;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every later version must read and finish a directory in which the first release left every kind of file. The script
 * {@code make-every-file}, beside the archive, says how that release's own processes made it.
 */
class EveryFileTest {
    // Where version 1 keeps a boot's id.
    private static final int CONTROL_BOOT = 80;
    private static final int COUNTERS_BOOT = 24;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @BeforeEach
    void unpack() throws IOException, InterruptedException {
        Archives.unpack("every-file-1.tar.gz", sandbox.directory());
        // Its third target has a region in a file of the host that made it, which did not travel.
        Files.move(sandbox.directory().resolve("targets/elsewhere"), sandbox.file("elsewhere"));
    }

    @Tag("slow")
    @Test
    void commandsThatOnlyReadShowItAllAndChangeNothing() throws IOException {
        bringBackElsewhere();
        Map<Path, String> before = fingerprints();

        assertThat(rdmo(0, "status"))
                .containsPattern("busy +5 +0 +5 +194 B +0 +5690146")
                .containsPattern("sensor +18 +11 +7 +423 B +2 +1942960 .* the endpoint is paused")
                .containsPattern("unnamed-347a2c9bbb345605 +2 +2 +0")
                .contains("lost requests 10 to 10", "2 standing, from append 3: REGION_FULL")
                .containsPattern("events +32 B +768 B");
        assertThat(rdmo(0, "status", "--target", "paused"))
                .contains("paused", "the lost bytes are now zeros")
                .containsPattern("early +3 +2 +1");
        assertThat(rdmo(0, "region", "list", "--target", "elsewhere"))
                .contains("/tmp/rdmo-every-file/chosen.bin", "/tmp/rdmo-every-file/exposed.bin");
        // Both exit 1 for the gap.
        assertThat(rdmo(1, "inspect"))
                .contains(
                        "APPLIED append pointer(tails@0) log \"c\" -> log@2+1 tails@0=3",
                        "-- pause: endpoint sensor was paused",
                        "PENDING append pointer(tails@0) log \"h\"");
        assertThat(rdmo(1, "replay", "--verify"))
                .contains("log: memory matches", "events: memory matches")
                .doesNotContain("differs");
        assertThat(rdmo(0, "replay", "--verify", "--target", "paused"))
                .contains("sum: memory matches in the 8 B compared");

        assertThat(fingerprints()).isEqualTo(before);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWorkerFinishesTheKilledGroupAndEveryBacklog(boolean hasRebooted) throws IOException {
        setBoot(hasRebooted ? Cells.ANOTHER_BOOT : Boot.id());
        Target target = sandbox.open().target("default");
        Target paused = sandbox.open().target("paused");
        assertThat(text(target.region("log"))).isEqualTo("abcde" + "\0".repeat(59));
        assertThat(target.region("tails").counter(0)).isEqualTo(3);
        assertThat(target.region("rows").counter(0)).as("the guard").isEqualTo(3);

        sandbox.startWorker();
        if (hasRebooted) {
            sandbox.expectError("restarted");
            eventually().until(() -> sandbox.logged("restarted").size() >= 2);
            assertThat(target.region("tails").counter(0)).isEqualTo(3);
            rdmo(0, "resume");
        }
        flush(target, "busy", 5);
        assertThat(target.region("sum").counter(0)).isEqualTo(1011);
        assertThat(paused.region("sum").counter(0)).isEqualTo(5);
        rdmo(0, "resume", "--endpoint", "sensor");
        rdmo(0, "resume", "--target", "paused");
        RefusedException standing = assertThrows(RefusedException.class, () -> flush(target, "sensor", 18));
        flush(paused, "early", 3);

        assertThat(standing).hasMessageContaining("append 3 of sensor refused: REGION_FULL");
        assertThat(standing.count())
                .as("with the gap, and the add to the dropped region")
                .isEqualTo(3);
        assertThat(target.regions())
                .extracting(Region::name)
                .containsExactlyInAnyOrder("tails", "log", "rows", "sum", "events");
        assertThat(text(target.region("log"))).isEqualTo("abcdefgh" + "\0".repeat(56));
        assertThat(target.region("tails").counter(0)).isEqualTo(8);
        assertThat(text(target.region("rows"))).isEqualTo("\6\0\0\0\0\0\0\0row-3rd.");
        assertThat(target.region("sum").counter(0)).isEqualTo(1111);
        assertThat(records(target.region("events")))
                .containsExactly("two from sensor", "three from sensor", "four from busy", "five from sensor");
        assertThat(paused.region("sum").counter(0)).isEqualTo(12);
        assertThat(paused.region("cut").counter(0)).isZero();
        assertThat(rdmo(1, "replay", "--verify"))
                .contains("log: memory matches in the 64 B", "sum: memory matches in the 8 B")
                .doesNotContain("differs");
    }

    @Test
    void aTargetWhoseRegionsStayedBehindGoesOnOnceTheyAreDropped() throws IOException {
        bringBackElsewhere();
        setBoot(Boot.id());
        Target target = sandbox.open().target("elsewhere");
        target.dropRegion("chosen", PATIENCE);
        target.dropRegion("exposed", PATIENCE);
        Region sum = target.create("sum", 8);

        sandbox.startWorker();
        try (Endpoint far = target.endpoint("far")) {
            assertThat(far.sequence()).isEqualTo(3);
            far.add(sum, 0, 4);
            far.flush(PATIENCE);
        }

        assertThat(sum.generation()).isEqualTo(3);
        assertThat(sum.counter(0)).isEqualTo(4);
    }

    private void bringBackElsewhere() throws IOException {
        Files.move(sandbox.file("elsewhere"), sandbox.directory().resolve("targets/elsewhere"));
    }

    /** Makes the files say that they were written in that boot, whichever machine runs the test. */
    private void setBoot(long boot) throws IOException {
        for (Path file : files()) {
            if (file.endsWith("counters")) {
                Stored.putLong(file, COUNTERS_BOOT, boot);
            } else if (file.endsWith("control") && Stored.getInt(file, CONTROL_BOOT) != 0) {
                Stored.putLong(file, CONTROL_BOOT, boot);
            }
        }
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> tree = Files.walk(sandbox.directory())) {
            return tree.filter(Files::isRegularFile).toList();
        }
    }

    private Map<Path, String> fingerprints() throws IOException {
        Map<Path, String> fingerprints = new TreeMap<>();
        for (Path file : files()) {
            CRC32C crc = new CRC32C();
            try (InputStream in = new CheckedInputStream(Files.newInputStream(file), crc)) {
                long size = in.transferTo(OutputStream.nullOutputStream());
                fingerprints.put(file, size + " bytes, checksum " + crc.getValue());
            }
        }
        return fingerprints;
    }

    private String rdmo(int status, String... arguments) {
        Commands.Result result = Commands.run(sandbox.directory(), arguments);
        assertThat(result.status()).as("the status, with %s", result.err()).isEqualTo(status);
        return result.out();
    }

    private static void flush(Target target, String endpoint, long enqueued) {
        try (Endpoint out = target.endpoint(endpoint)) {
            assertThat(out.sequence()).isEqualTo(enqueued);
            out.flush(PATIENCE);
        }
    }

    private static String text(Region region) {
        return new String(region.bytes().toArray(JAVA_BYTE), ISO_8859_1);
    }

    private static List<String> records(Region ring) {
        List<String> records = new ArrayList<>();
        try (RingReader reader = ring.reader()) {
            while (reader.next()) {
                records.add(new String(reader.payload().toArray(JAVA_BYTE), ISO_8859_1) + " from " + reader.endpoint());
            }
        }
        return records;
    }
}
