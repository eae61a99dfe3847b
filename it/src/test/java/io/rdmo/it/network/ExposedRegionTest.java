package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.internal.store.CatalogueEditor;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a remote client maps, and how it learns of a drop. */
@Tag("slow")
class ExposedRegionTest extends Fixture {
    private Target target;

    @BeforeEach
    void openTarget() throws IOException {
        startWorker(LONG_LEASE);
        target = connect().target(Party.MAIN_TARGET);
    }

    private static void assertDropped(Region region, Status status) {
        eventually()
                .untilAsserted(() -> assertThat(assertThrows(RejectedException.class, () -> region.counter(0))
                                .status())
                        .isEqualTo(status));
    }

    @Test
    void aFileThatAnotherProcessExposesIsMappedOnceAndNotReadAfterItsDrop() throws Exception {
        Path file = regionFile("m", 64);
        Jvm host = Jvm.brief(sandbox, HostMain.class, address, Long.toString(PATIENCE.toMillis()), "m");
        host.await("ready");
        List<Region> held = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            held.add(target.region("m"));
            assertThat(held.getLast().counter(0)).isZero();
        }
        assertThat(sandbox.mappings()).containsOnlyOnce(file.toString());

        target.dropRegion("m", PATIENCE);

        held.forEach(region -> assertDropped(region, Status.UNKNOWN_REGION));
    }

    @Test
    void aDroppedFileIsNotReadOnceAnotherIsExposedAtItsPath() throws Exception {
        Path file = regionFile("m", 64);
        Jvm.brief(sandbox, HostMain.class, address, Long.toString(PATIENCE.toMillis()), "m")
                .await("ready");
        Region old = target.region("m");
        assertThat(old.counter(0)).isZero();

        target.dropRegion("m", PATIENCE);
        Files.delete(file);
        target.expose("m", regionFile("m", 64));

        assertDropped(old, Status.STALE_REGION);
    }

    @Test
    void aFileThatIsExposedAgainAndAgainIsMappedOnce() throws IOException {
        Path file = regionFile("m", 64);
        List<Object> held = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            held.add(target.expose("m", file).bytes());
            target.dropRegion("m", PATIENCE);
        }

        assertThat(sandbox.mappings()).containsOnlyOnce(file.toString());
        assertThat(held).as("still reachable").doesNotContainNull();
    }

    @Test
    void neitherOwnMemoryNorTheWorkersIsReadAfterAnotherClientDropsIt() {
        Region own = target.expose("own", Arena.ofAuto().allocate(64, 8));
        Region workers = target.create("workers", 64);
        assertThat(own.counter(0) + workers.counter(0)).isZero();

        Target other = connect().target(target.name());
        other.dropRegion("own", PATIENCE);
        other.dropRegion("workers", PATIENCE);
        other.create("workers", 64);

        assertDropped(own, Status.UNKNOWN_REGION);
        assertDropped(workers, Status.STALE_REGION);
    }

    @Test
    void anExposureThatWaitsForAStoppedClientHoldsUpNoOtherTarget() throws Exception {
        FutureTask<Region> waiting =
                new FutureTask<>(() -> target.expose("m", Arena.ofAuto().allocate(64, 8)));
        try (CatalogueEditor _ =
                sandbox.store().target(target.name()).catalogue().edit()) {
            Thread.ofPlatform().start(waiting);
            eventually().until(ExposedRegionTest::isAnEditorWaiting);

            Target other = connect().target("other");
            Region region = other.expose("m", Arena.ofAuto().allocate(64, 8));
            try (Endpoint out = other.endpoint("e")) {
                out.add(region, 0, 3);
                out.flush(PATIENCE);
            }
            assertThat(region.counter(0)).isEqualTo(3);
            assertThat(sandbox.logged("has stopped in the middle")).isEmpty();
            assertThat(isAnEditorWaiting()).isTrue();
        }
        assertThat(waiting.get().name()).isEqualTo("m");
    }

    private static boolean isAnEditorWaiting() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getClassName().equals(CatalogueEditor.class.getName()));
    }
}
