package io.rdmo.it.api;

import static io.rdmo.it.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Region;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A change that fails after it was stored is never reported as one that did not happen. */
class HalfDoneTest extends Fixture {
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

    private static void assertUnknown(Runnable change, String advice) {
        assertThatThrownBy(change::run)
                .isInstanceOf(UnknownOutcomeException.class)
                .hasMessageEndingWith(advice);
    }
}
