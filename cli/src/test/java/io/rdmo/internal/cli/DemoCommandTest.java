package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import java.io.InputStream;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DemoCommandTest extends CommandTest {
    @Test
    void aMissingTemporaryDirectoryIsNamed() {
        Result result = run(InputStream.nullInputStream(), false, Map.of("TMPDIR", scratch + "/absent"), "demo");

        assertThat(result.expect(Exit.UNAVAILABLE).err()).contains("cannot create a directory for the demo", "absent");
    }
}
