package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class SignalsTest {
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
        Signals first = new Signals();
        Native.call(Native.libc("signal"), SIGTRAP, SIG_IGN);
        assertThat(handler()).isNotEqualTo(own);
        Signals second = new Signals();
        first.close();
        second.close();
        assertThat(handler()).isEqualTo(own);
    }
}
