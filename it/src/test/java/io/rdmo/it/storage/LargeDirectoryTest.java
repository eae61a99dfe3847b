package io.rdmo.it.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.it.process.WorkerMain;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A directory at its limits, and beyond them. */
@Tag("slow")
class LargeDirectoryTest {
    private static final int EXTRA = 40;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Makes targets of one counter each, with an add waiting in every twentieth. */
    private static void fill(Rdmo rdmo, int first, int end) {
        for (int i = first; i < end; i++) {
            Target target = rdmo.target("t" + i);
            Region count = target.create("count", 8);
            if (i % 20 == 0) {
                try (Endpoint out = target.endpoint("adder")) {
                    out.add(count, 0, 1);
                }
            }
        }
    }

    @Test
    void noTargetIsMadePastTheLimitAndThoseOfALargerDirectoryTakeTurns() throws Exception {
        int all = Directory.MAX_TARGETS + EXTRA;
        Rdmo rdmo = sandbox.open();
        fill(rdmo, 0, Directory.MAX_TARGETS);
        assertThatThrownBy(() -> rdmo.target("one-more"))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("has 1024 targets, which is the limit");
        try (Rdmo other = Rdmo.open(sandbox.file("other"))) {
            fill(other, Directory.MAX_TARGETS, all);
        }
        for (int i = Directory.MAX_TARGETS; i < all; i++) {
            Files.move(sandbox.file("other/targets/t" + i), sandbox.directory().resolve("targets/t" + i));
        }

        // In memory, forcing each target's copy costs nothing.
        Path export = Files.createTempDirectory(Path.of("/dev/shm"), "rdmo-test-");
        sandbox.own(() -> Disk.deleteTree(export));
        assertThat(Commands.run(sandbox.directory(), "export", export.toString(), "--all")
                        .status())
                .isZero();
        assertThat(export.resolve("targets").toFile().list()).hasSize(all);

        Path file = rdmo.target("t0").region("count").path().orElseThrow();
        Path away = Files.move(file, sandbox.file("away"));
        Jvm worker = Jvm.brief(sandbox, List.of("env", "JAVA_TOOL_OPTIONS=-Xmx256m"), WorkerMain.class);
        worker.await("ready");
        // A target that is halted loses its turn first, and gets another with no change announced.
        TargetStore halted = sandbox.store().target("t0");
        try (LockFile control = LockFile.observe(sandbox.directory().resolve("targets/t0/control"))) {
            eventually().until(() -> halted.control().haltReason().get().isPresent() && !control.isHeld(0));
        }
        Files.move(away, file);
        eventually().until(() -> Files.readAllBytes(file)[0] == 1);

        for (int round = 1; round <= 2; round++) {
            for (int i = 0; i < all; i += 20) {
                Target target = rdmo.target("t" + i);
                try (Endpoint out = target.endpoint("adder")) {
                    out.add(target.region("count"), 0, 1);
                    out.flush(PATIENCE);
                }
                assertThat(target.region("count").counter(0))
                        .as("the counter of t%d", i)
                        .isEqualTo(1 + round);
            }
        }
        List<String> mappings = Files.readAllLines(Path.of("/proc/" + worker.pid() + "/maps"));
        assertThat(mappings).filteredOn(line -> line.contains("/regions/")).hasSizeBetween(1, Directory.MAX_TARGETS);
        worker.finish(0);
    }

    @Test
    void aWorkerServesADirectoryWithTooManyRegionsInTurns() throws Exception {
        // In memory, the forces of 12,288 regions cost nothing.
        Path scratch = Files.createTempDirectory(Path.of("/dev/shm"), "rdmo-test-");
        sandbox.own(() -> Disk.deleteTree(scratch));
        Path directory = scratch.resolve("t0");
        List<String> names = List.of("t0", "t1", "t2");
        for (String name : names) {
            try (Rdmo apart = Rdmo.open(scratch.resolve(name))) {
                Target target = apart.target(name);
                IntStream.range(0, 4096).forEach(i -> target.create("r" + i, 8));
            }
            Files.move(scratch.resolve(name + "/targets/" + name), directory.resolve("targets/" + name));
        }

        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            for (String name : names) {
                Region last = rdmo.target(name).region("r4095");
                try (Endpoint out = rdmo.target(name).endpoint("adder")) {
                    out.add(last, 0, 1);
                    out.flush(PATIENCE);
                }
                assertThat(last.counter(0)).isEqualTo(1);
            }
            assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
                    .filteredOn(line -> line.contains(directory.toString()) && line.contains("/regions/"))
                    .hasSizeLessThanOrEqualTo(8192 + names.size());
        }
    }

    @Test
    void noEndpointOpensPastTheDirectorysLimit() throws IOException {
        Target target = sandbox.open().target("default");
        var counted = sandbox.store().target("elsewhere").endpoint("any");
        List<LockFile> others = new ArrayList<>();
        for (int i = 1; i < Directory.MAX_OPEN_ENDPOINTS; i++) {
            others.add(sandbox.own(counted.countAsOpen()));
        }
        target.endpoint("last");

        assertThatThrownBy(() -> target.endpoint("one-more"))
                .isInstanceOf(UnavailableException.class)
                .hasMessageEndingWith("4096 endpoints are open in its directory, which is the limit");

        others.getFirst().close();
        assertThat(target.endpoint("one-more").sequence()).isZero();
    }
}
