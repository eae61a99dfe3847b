package io.rdmo.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.memory.Atomics;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** The harness can fail. */
class RaceTest {
    private static final int WORD = 0;
    private static final int DATA = 256;
    private static final long UNTIL_CAUGHT = Integer.MAX_VALUE;

    private final MemorySegment bytes = Arena.ofAuto().allocate(512, 64);

    @Test
    void aWordStoredBeforeItsDataIsCaught() {
        assertThatThrownBy(() -> Race.overwriting(
                        UNTIL_CAUGHT,
                        round -> {
                            Atomics.releaseLong(bytes, WORD, round);
                            Atomics.releaseLong(bytes, DATA, round);
                        },
                        () -> Atomics.acquireLong(bytes, WORD),
                        _ -> Atomics.acquireLong(bytes, DATA)))
                .hasMessageContaining("with the data of round");
    }

    @Test
    void dataLoadedBeforeItsWordIsCaught() {
        assertThatThrownBy(() -> Race.appending(
                        UNTIL_CAUGHT,
                        round -> {
                            Atomics.releaseLong(bytes, DATA, round);
                            Atomics.releaseLong(bytes, WORD, round);
                        },
                        () -> Atomics.acquireLong(bytes, DATA),
                        _ -> Atomics.acquireLong(bytes, WORD)))
                .hasMessageContaining("with the data of round");
    }

    @Test
    void aWriterThatThrowsFailsTheRace() {
        assertThatThrownBy(() -> Race.appending(
                        1,
                        _ -> {
                            throw new IOException("no space");
                        },
                        () -> 0,
                        _ -> 0))
                .hasRootCauseMessage("no space");
    }

    @Test
    void aRaceThatEndsBeforeItsThreadsHaveMetFails() {
        assertThatThrownBy(() -> Race.run(_ -> {}, race -> race.until(() -> false)))
                .hasMessageContaining("before its threads had met enough");
    }
}
