package io.rdmo.it.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Gives one system and case a JVM to itself, so that no other's code shapes what the compiler makes of it. */
final class TrialProcess {
    private TrialProcess() {}

    static Trial start(Contender system, Case measured, Path directory, long bytes) throws IOException {
        // That case has a thousand clients in one JVM.
        List<String> flags = measured == Case.MEMORY ? List.of("-Xmx2g") : system.flags();
        return new Child(TrialProcess.class, flags, system.name(), measured.name(), directory, bytes);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Child.serve(Contender.valueOf(arguments[0])
                .open(Case.valueOf(arguments[1]), Path.of(arguments[2]), Long.parseLong(arguments[3])));
    }
}
