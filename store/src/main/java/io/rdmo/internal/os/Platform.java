package io.rdmo.internal.os;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Checks up front what rdmo needs of the machine and the JVM, since the errors that would follow are misleading. */
public final class Platform {
    /** Chronicle Queue cannot run without the first two. The rest silence the JVM's warnings. */
    private static final List<String> JVM_FLAGS = List.of(
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow");

    /** A multiple of every page size. */
    static final long PAGE_MULTIPLE = 64 << 10;

    private Platform() {}

    public static void check() throws IOException {
        checkMachine();
        if (missingFlags().stream().anyMatch(Platform::isVital)) {
            throw new IOException("rdmo needs the JVM started with these flags: " + String.join(" ", JVM_FLAGS));
        }
    }

    /** Checks the operating system and the processor, which is enough for a client that opens no queue. */
    public static void checkMachine() throws IOException {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch");
        if (!"Linux".equals(system) || !(isArm() || "amd64".equals(processor))) {
            throw new IOException("rdmo runs on Linux on amd64 or aarch64, and this is " + system + " on " + processor);
        }
    }

    /** The flags that this JVM lacks. Call this before any native call, which enables native access by itself. */
    public static List<String> missingFlags() {
        Module base = Object.class.getModule();
        Module rdmo = Platform.class.getModule();
        List<Boolean> given = List.of(
                base.isOpen("java.lang.reflect", rdmo),
                base.isExported("sun.nio.ch", rdmo),
                base.isExported("jdk.internal.ref", rdmo),
                rdmo.isNativeAccessEnabled(),
                "allow".equals(System.getProperty("sun.misc.unsafe.memory.access")));
        List<String> missing = new ArrayList<>(JVM_FLAGS);
        missing.removeIf(flag -> given.get(JVM_FLAGS.indexOf(flag)));
        return missing;
    }

    /** Whether rdmo cannot run without that flag. */
    public static boolean isVital(String flag) {
        return JVM_FLAGS.subList(0, 2).contains(flag);
    }

    static boolean isArm() {
        return "aarch64".equals(System.getProperty("os.arch"));
    }
}
