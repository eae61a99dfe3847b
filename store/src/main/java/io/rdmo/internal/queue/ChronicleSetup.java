package io.rdmo.internal.queue;

import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import net.openhft.chronicle.core.Jvm;
import net.openhft.chronicle.core.shutdown.PriorityHook;
import net.openhft.chronicle.wire.Wires;

/** Loads Chronicle without side effects on the application's JVM. Must run before any other use of Chronicle. */
final class ChronicleSetup {
    /** Chronicle reads each setting once. By default it reports to a web service, prints and starts threads. */
    private static final Map<String, String> SETTINGS = Map.of(
            "chronicle.analytics.disable", "true",
            "chronicle.announcer.disable", "true",
            "chronicle.disk.monitor.disable", "true",
            "background.releaser", "false");

    private static final Map<String, String> WHILE_LOADING = Map.of(
            // Unless this property names a file, Chronicle copies any system.properties that is in the working
            // directory, in its parent or on the class path into the system properties.
            Jvm.SYSTEM_PROPERTIES,
            "/dev/null",
            // SLF4J would warn an application that has no logging back end, and needs none.
            "slf4j.internal.verbosity",
            "ERROR");

    private ChronicleSetup() {}

    static void run() {
        Properties properties = System.getProperties();
        SETTINGS.forEach(properties::putIfAbsent);
        Map<String, String> borrowed = new HashMap<>(WHILE_LOADING);
        borrowed.keySet().removeIf(properties::containsKey);
        properties.putAll(borrowed);
        String classPath = properties.getProperty(Jvm.JAVA_CLASS_PATH, "");
        try {
            registerShutdownHook();
            Jvm.init();
            // Under an application server, this call adds the class loader's jars to the class path property.
            Wires.init();
        } finally {
            properties.setProperty(Jvm.JAVA_CLASS_PATH, classPath);
            borrowed.keySet().forEach(properties::remove);
        }
    }

    /**
     * Chronicle registers its shutdown hook once, from a class initializer that would fail permanently if the JVM were
     * already shutting down. Registering first absorbs that failure. The hook has no work to do for rdmo.
     */
    private static void registerShutdownHook() {
        try {
            PriorityHook.add(0, () -> {});
        } catch (IllegalStateException shuttingDown) {
            return;
        }
    }
}
