package io.rdmo.internal.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.RdmoException;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.store.Failures;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/**
 * Prints a report repeatedly, until a signal comes or the output closes. On a screen, each report replaces the last.
 * The loop changes no terminal mode, so there is nothing to restore, however the process ends.
 */
final class ReportLoop {
    private static final String HOME = "\033[H";
    private static final String ERASE_LINE = "\033[2K";
    private static final String ERASE_BELOW = "\033[J";

    @FunctionalInterface
    interface Report {
        void print(Terminal terminal, Instant time) throws IOException;
    }

    private final Terminal terminal;
    private final boolean json;
    private final Report report;
    private String lastRemarks = "";

    ReportLoop(Terminal terminal, boolean json, Report report) {
        this.terminal = terminal;
        this.json = json;
        this.report = report;
    }

    int run(Duration interval) throws IOException {
        try (OnSignal _ = OnSignal.stop(() -> Exit.DONE)) {
            for (boolean isFirst = true; show(isFirst); isFirst = false) {
                Thread.sleep(interval);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Exit.DONE;
    }

    /** Returns false if the output has closed. Throws if the first report fails; a later failure is only printed. */
    private boolean show(boolean isFirst) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal draft =
                new Terminal(terminal.in(), out, new PrintStream(err, true, UTF_8), false, terminal.environment());
        Instant time = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        try {
            report.print(draft, time);
        } catch (IOException | UncheckedIOException | RdmoException | IllegalArgumentException e) {
            if (isFirst) {
                throw e;
            }
            String why = Failures.explain(e);
            if (json) {
                ObjectNode error = JsonNodeFactory.instance.objectNode();
                draft.result(
                        error.put("time", time.toString()).put("error", why).toString());
            } else {
                draft.result(time + ": " + why);
            }
        }
        String notices = err.toString(UTF_8);
        String text = out.toString(UTF_8);
        if (redraws()) {
            text = screenful(text + notices, TerminalSize.ofOutput());
        } else {
            terminal.err().print(notices.equals(lastRemarks) ? "" : notices);
            lastRemarks = notices;
            text = json || isFirst ? text : "\n" + text;
        }
        byte[] bytes = text.getBytes(UTF_8);
        return terminal.write(bytes, bytes.length);
    }

    private boolean redraws() {
        return !json
                && terminal.isScreen()
                && !terminal.variable("TERM").orElse("dumb").equals("dumb");
    }

    /** Fits the text to the window. The last row is left to the cursor, since one more line would scroll the screen. */
    static String screenful(String text, TerminalSize window) {
        List<String> rows = new ArrayList<>();
        text.lines().forEach(line -> rows.addAll(wrap(line, window.columns())));
        int room = Math.max(2, window.rows() - 1);
        if (rows.size() > room) {
            String more = "... and " + (rows.size() - room + 1) + " more lines";
            rows.subList(room - 1, rows.size()).clear();
            rows.add(wrap(more, window.columns()).getFirst());
        }
        StringBuilder screen = new StringBuilder(HOME);
        rows.forEach(row -> screen.append(ERASE_LINE).append(row).append('\n'));
        return screen + ERASE_BELOW;
    }

    private static List<String> wrap(String line, int columns) {
        int[] characters = line.codePoints().toArray();
        List<String> rows = new ArrayList<>();
        for (int first = 0; first == 0 || first < characters.length; first += columns) {
            rows.add(new String(characters, first, Math.min(columns, characters.length - first)));
        }
        return rows;
    }
}
