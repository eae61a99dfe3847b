package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

class PauseTest extends Fixture {
    @Test
    void anEndpointThatDoesNotExistCannotBePausedOrResumed() {
        String message = "target collector has no endpoint lost";
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.pause("lost", PATIENCE))
                .withMessage(message);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.resume("lost"))
                .withMessage(message);
    }
}
