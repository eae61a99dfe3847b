package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * Every later version must open and finish the stored directory of version 1, so that archive never changes. It was
 * made by {@link #make}, which keeps what it packs at the path in {@code -Drdmo.archive}.
 */
class VersionOneTest extends StorageFixture {
    @Test
    void theStoredDirectoryOfVersionOneIsOpenedAndFinished() throws IOException, InterruptedException {
        Archives.unpack("version-1.tar.gz", sandbox.file("unpacked"));

        assertIsFinished(sandbox.file("unpacked"));
    }

    @Test
    void theSameDirectoryMadeNowIsFinishedTheSameWay() throws IOException, InterruptedException {
        Path archive = Path.of(
                System.getProperty("rdmo.archive", sandbox.file("made.tar.gz").toString()));
        make();
        Archives.tar(
                "--create",
                "--gzip",
                "--sparse",
                "--hole-detection=raw",
                "--numeric-owner",
                "--owner=0",
                "--group=0",
                "--file=" + archive,
                "--directory=" + sandbox.directory(),
                ".");
        Archives.unpack(archive, sandbox.file("unpacked"));

        assertIsFinished(sandbox.file("unpacked"));
    }

    private void make() throws IOException {
        Region table = target.create("table", 8);
        Region dropped = target.create("dropped", 8);
        // History, requests 1 to 6: a refusal that still stands, and a gap in the place of record 3.
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 2);
            out.append(tails.pointer(8, table), record(0));
            send(out, 3, 4);
            out.scatter(new Scatter().put(dropped, 0, new byte[] {1}));
        }
        Stored.batches(queue()).get(3).put(500, 0x0bad);
        skipDamage();
        apply(6);
        // A group that is journalled and not published, requests 7 and 8.
        sendAndClose(5, 6);
        journalOnly(8);
        // A backlog, requests 9 to 12.
        try (Endpoint out = target.endpoint("sensor")) {
            out.scatter(new Scatter().put(dropped, 0, new byte[] {2}));
            out.scatter(new Scatter().put(table, 0, "version1".getBytes(ISO_8859_1)));
            send(out, 7, 8);
        }
        target.dropRegion("dropped", PATIENCE);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
    }

    private void assertIsFinished(Path directory) throws IOException {
        Target stored = sandbox.own(Rdmo.open(directory)).target("default");
        Pointer pointer = stored.region("tails").pointer(0, stored.region("log"));
        assertThat(records(pointer)).containsExactly(1, 2, 4);
        assertThat(stored.regions()).extracting(Region::name).containsExactlyInAnyOrder("tails", "log", "table");

        sandbox.own(Worker.start(directory));
        Endpoint out = stored.endpoint("sensor");
        assertThat(out.sequence()).isEqualTo(12);
        assertThat(out.checkpoint()).hasValue(8);
        out.append(pointer, record(9));
        RefusedException standing = assertThrows(RefusedException.class, () -> out.flush(PATIENCE));

        assertThat(standing).hasMessageStartingWith("append 3 of sensor refused: REGION_FULL");
        assertThat(standing.count())
                .as("with the gap, and the scatter into the dropped region")
                .isEqualTo(3);
        assertThat(records(pointer)).isEqualTo(numbers(1, 9, 3));
        assertThat(stored.region("table").path().orElseThrow()).hasContent("version1");
        assertThat(Commands.run(directory, "status").out())
                .containsOnlyOnce("gap in")
                .contains("lost requests 4 to 4");
    }
}
