package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class SignalHandlersTest {
    private static final int SIGTRAP = 5;
    private static final long SIG_IGN = 1;

    private static long handler() {
        try (Arena arena = Arena.ofConfined()) {
            long action = Native.struct(arena);
            Native.call(Native.libc("sigaction"), SIGTRAP, 0, action);
            return Native.getLong(action);
        }
    }

    @Test
    void aGuardThatBeginsWhileALibraryHasASignalDoesNotGiveItBackToTheLibrary() {
        long own = handler();
        SignalHandlers first = new SignalHandlers();
        Native.call(Native.libc("signal"), SIGTRAP, SIG_IGN);
        assertThat(handler()).isNotEqualTo(own);
        SignalHandlers second = new SignalHandlers();
        first.close();
        second.close();
        assertThat(handler()).isEqualTo(own);
    }
}
