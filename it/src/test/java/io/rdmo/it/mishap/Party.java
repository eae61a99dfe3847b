package io.rdmo.it.mishap;

import io.rdmo.testing.Jvm;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A role that one process after another plays. Each order is answered by a line that starts with its number. */
final class Party {
    private final Sandbox sandbox;
    private final Class<?> main;
    private final String[] arguments;
    private final List<String> unread = new ArrayList<>();
    private Jvm jvm;
    private int orders;
    private int linesRead;

    Party(Sandbox sandbox, Class<?> main, String... arguments) {
        this.sandbox = sandbox;
        this.main = main;
        this.arguments = arguments;
    }

    boolean isRunning() {
        return jvm != null;
    }

    /** Does nothing if it is running. */
    void start(List<String> wrapper) throws IOException {
        if (jvm == null) {
            jvm = Jvm.brief(sandbox, wrapper, main, arguments);
            orders = 0;
            linesRead = 0;
        }
    }

    void kill() throws IOException {
        if (jvm != null) {
            jvm.kill();
            readOn();
            jvm = null;
        }
    }

    void order(Object... words) throws IOException {
        StringBuilder line = new StringBuilder().append(++orders);
        for (Object word : words) {
            line.append('\t').append(word);
        }
        jvm.tell(line.toString());
    }

    /** Waits for the answer to the latest order. */
    String answer() throws IOException {
        return jvm.await(orders + ": ");
    }

    /** The lines that its processes have printed since the last call. */
    List<String> takeLines() throws IOException {
        if (jvm != null) {
            readOn();
        }
        List<String> lines = List.copyOf(unread);
        unread.clear();
        return lines;
    }

    private void readOn() throws IOException {
        List<String> lines = jvm.linesStarting("");
        unread.addAll(lines.subList(linesRead, lines.size()));
        linesRead = lines.size();
    }
}
