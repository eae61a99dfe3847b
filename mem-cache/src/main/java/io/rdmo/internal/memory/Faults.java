package io.rdmo.internal.memory;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Detects faults on mapped files that have been truncated, or have no disk space behind them. */
public final class Faults {
    /** Not final, so that the JIT compiler cannot inline the target and must make a real call. */
    @SuppressWarnings({"FieldCanBeFinal", "ConstantField"})
    private static MethodHandle call = MethodHandles.empty(MethodType.methodType(void.class));

    private Faults() {}

    /**
     * Throws the pending {@link InternalError} of any faulting access by this thread. Compiled code skips such an
     * access and runs on, and the JVM throws only when some method returns. By then a write that never happened could
     * be published, or the bytes passed to a checksum, where a fault kills the process.
     */
    public static void surface() {
        try {
            call.invokeExact();
        } catch (Error fault) {
            throw fault;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
