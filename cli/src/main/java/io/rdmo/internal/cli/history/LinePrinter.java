package io.rdmo.internal.cli.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Inspection;
import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.history.print.LineFormat;
import java.io.IOException;

/** Writes an inspection's lines through a buffer, until nobody reads them any more. */
final class LinePrinter implements Inspection.Listener {
    private static final int FLUSH_CHARS = 64 << 10;

    private final LineFormat format;
    private final History history;
    private final Terminal terminal;
    private final StringBuilder lines = new StringBuilder();
    private boolean hasReader = true;

    LinePrinter(LineFormat format, History history, Terminal terminal) {
        this.format = format;
        this.history = history;
        this.terminal = terminal;
    }

    @Override
    public void request(RecordedRequest recorded) throws IOException {
        add(format.request(recorded));
    }

    @Override
    public void notice(Notice notice) throws IOException {
        add(format.notice(notice));
    }

    private void add(String line) throws IOException {
        if (lines.append(line).append('\n').length() >= FLUSH_CHARS) {
            flush();
        }
    }

    @Override
    public boolean isOver() {
        return !hasReader;
    }

    /** Returns whether there is still a reader. */
    boolean flush() throws IOException {
        if (hasReader && !lines.isEmpty()) {
            // While a slow reader kept the last write waiting, these payloads may have expired and become zeros.
            history.requireRetained();
            byte[] bytes = lines.toString().getBytes(UTF_8);
            hasReader = terminal.write(bytes, bytes.length);
        }
        lines.setLength(0);
        return hasReader;
    }
}
