package io.rdmo.internal.cli.doctor;

import io.rdmo.internal.os.Platform;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The doctor's checks of its own JVM. A JVM that is too old cannot load rdmo, so the launcher reports that case. */
final class JvmChecks {
    private JvmChecks() {}

    static Finding jdk() {
        try {
            Platform.checkMachine();
        } catch (IOException e) {
            return Finding.fail(
                    "jdk", Failures.explain(e), "run it in a Linux container or virtual machine, on a 64-bit JDK");
        }
        String jdk = "Java " + Runtime.version() + " on " + System.getProperty("os.arch") + " in "
                + System.getProperty("java.home");
        // A trimmed runtime may leave these out. Chronicle Queue needs the first two, and only --http needs the third.
        List<String> missing = Stream.of("jdk.unsupported", "java.management", "jdk.httpserver")
                .filter(module -> ModuleLayer.boot().findModule(module).isEmpty())
                .toList();
        return missing.isEmpty()
                ? Finding.ok("jdk", jdk)
                : Finding.failIf(
                        !missing.equals(List.of("jdk.httpserver")),
                        "jdk",
                        jdk + " lacks " + String.join(" and ", missing),
                        "point JAVA_HOME at a whole JDK, or give jlink --add-modules " + String.join(",", missing));
    }

    static Finding flags() {
        List<String> missing = Platform.missingFlags();
        if (missing.isEmpty()) {
            return Finding.ok("flags", "the JVM has all that rdmo needs");
        }
        boolean isVital = missing.stream().anyMatch(Platform::isVital);
        return Finding.failIf(
                isVital,
                "flags",
                isVital
                        ? "the JVM lacks flags without which no queue opens"
                        : "the JVM lacks flags, so it will warn or refuse",
                "start java with " + String.join(" ", missing));
    }
}
