package io.rdmo.internal.memory;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The faults of mapped files that have been cut short, or have no disk behind them. */
public final class Faults {
    /** Not final, so the compiler cannot know the target and must make a real call. */
    @SuppressWarnings({"FieldCanBeFinal", "ConstantField"})
    private static MethodHandle call = MethodHandles.empty(MethodType.methodType(void.class));

    private Faults() {}

    /**
     * Throws the {@link InternalError} of any access that this thread has made. Compiled code skips an access that
     * faults and runs on, and the JVM throws only when some method returns. By then a write that never happened could
     * be published, or the bytes handed to a checksum, where a fault ends the process.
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
