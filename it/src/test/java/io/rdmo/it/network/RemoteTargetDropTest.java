package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class RemoteTargetDropTest extends Fixture {
    @Test
    void theDropEndsTheTargetsExposuresAndItsNameCanBeUsedAgain() throws IOException {
        startWorker(LONG_LEASE);
        Rdmo remote = connect();
        Path file = regionFile("count", 8);
        remote.target("job").expose("count", file);

        remote.dropTarget("job", PATIENCE);

        assertThat(remote.targets()).isEmpty();
        Region count = remote.target("job").expose("count", file);
        try (Endpoint out = remote.target("job").endpoint("adder")) {
            out.add(count, 0, 3);
            out.flush(PATIENCE);
        }
        assertThat(count.counter(0)).isEqualTo(3);
    }
}
