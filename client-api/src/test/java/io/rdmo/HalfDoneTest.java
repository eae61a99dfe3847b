package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A change that fails after it was stored is never reported as one that did not happen. */
class HalfDoneTest extends Fixture {
    private static final int PATH_MAX = 4096;

    @Test
    void aDropWhoseFileCannotBeDeletedSaysThatTheRegionMayBeGone() throws IOException {
        Path file = target.create("stuck", 8).path().orElseThrow();
        Files.delete(file);
        Files.createDirectories(file.resolve("in-the-way"));

        assertThatThrownBy(() -> target.dropRegion("stuck", PATIENCE))
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageContainingAll("the drop of region stuck is stored", "the list of regions");

        assertThat(target.regions()).extracting(Region::name).doesNotContain("stuck");
    }

    @Test
    void aChangeOfAnEndpointThatCannotBeAnnouncedIsCompletedByRepeatingIt() throws IOException {
        out.close();
        Path news = sandbox.directory().resolve("targets/" + target.name() + "/news");
        Disk.deleteTree(news);
        Files.createFile(news);

        assertUnknown(() -> target.pause("sensor", PATIENCE), "pause it again");
        assertUnknown(() -> target.resume("sensor"), "resume it again");
        assertUnknown(() -> target.dropEndpoint("sensor", PATIENCE), "drop it again");

        Files.delete(news);
        Files.createDirectory(news);
        target.dropEndpoint("sensor", PATIENCE);
        assertThat(sandbox.store().target(target.name()).endpointNames()).isEmpty();
    }

    @Test
    void aDropOfATargetWhoseFilesCannotBeDeletedSaysThatItMayBeGone() throws IOException {
        out.close();
        Path folder = sandbox.directory().resolve("targets/" + target.name());
        // The drop gives the folder a longer name, and no call can then reach the end of this path.
        Path deep = folder;
        while (deep.toString().length() < PATH_MAX - 10) {
            deep = deep.resolve("deep");
        }
        Files.createDirectories(deep);

        assertUnknown(() -> rdmo.dropTarget(target.name(), PATIENCE), "the list of targets shows whether it is gone");

        assertThat(rdmo.targets()).isEmpty();
        Files.move(Disk.list(folder.getParent()).getFirst(), folder);
    }

    private static void assertUnknown(Runnable change, String advice) {
        assertThatThrownBy(change::run)
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageEndingWith(advice);
    }
}
