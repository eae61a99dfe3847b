package io.rdmo.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.fabric.Provider;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class CrowdTest {
    private static final int LINKS = 20;

    /** From the sizing page: an idle worker, the shared budget, and each busy link. */
    private static final double ALLOWED_MIB = 100 + 128 + 8 * LINKS;

    @Test
    void linksThatAllSendTheLargestPayloadsAtOnceStayWithinTheSizingPage(@TempDir Path directory) throws Exception {
        try {
            Provider.present();
        } catch (IOException missing) {
            Needs.require(false, "libfabric");
        }

        double peakKib = new MemoryTrial(directory, Route.FABRIC, LINKS)
                .crowd(LINKS, 4, 0, LINKS)
                .get(MemoryTrial.CROWD);

        assertThat(peakKib / 1024).isLessThan(ALLOWED_MIB);
    }
}
