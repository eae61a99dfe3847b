package io.rdmo.bench;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Gives one system and case a JVM to itself, so that no other's code shapes what the compiler makes of it. */
final class TrialProcess {
    private static final int PR_SET_THP_DISABLE = 41;

    private TrialProcess() {}

    static Child start(Contender system, Case measured, Path directory, long bytes, List<String> moreFlags)
            throws IOException {
        List<String> flags = new ArrayList<>(moreFlags);
        // Those cases have thousands of clients in one JVM.
        flags.addAll(measured.isMemory() ? List.of("-Xmx2g") : system.flags());
        return new Child(TrialProcess.class, flags, system.name(), measured.name(), directory, bytes);
    }

    public static void main(String[] arguments) throws Throwable {
        Case measured = Case.valueOf(arguments[1]);
        if (measured == Case.APPEND_64_SMALL_PAGES) {
            refuseHugePages();
        }
        Child.serve(new Trials(measured, Path.of(arguments[2]), Long.parseLong(arguments[3]))
                .open(Contender.valueOf(arguments[0])));
    }

    /** The processes that this one starts inherit the refusal. */
    private static void refuseHugePages() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle prctl = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("prctl"),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));
        if ((int) prctl.invokeExact(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L) != 0) {
            throw new IOException("the kernel will not turn huge pages off for this process");
        }
    }
}
