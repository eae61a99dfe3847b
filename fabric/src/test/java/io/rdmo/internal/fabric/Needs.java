package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;

/** A missing part skips a test on a laptop, and fails it in CI. */
public final class Needs {
    private Needs() {}

    static void require(boolean present, String what) {
        if (Boolean.parseBoolean(System.getenv("CI"))) {
            assertThat(present).as(what).isTrue();
        }
        assumeTrue(present, what);
    }

    public static void libfabric() {
        try {
            Libfabric.load();
        } catch (IOException e) {
            require(false, e.getMessage());
        }
    }
}
