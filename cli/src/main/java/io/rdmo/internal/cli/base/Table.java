package io.rdmo.internal.cli.base;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Rows of text in aligned columns, under a heading, and then notes. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private final int[] widths;

    public Table(String... heading) {
        widths = new int[heading.length];
        add((Object[]) heading);
    }

    public void add(Object... cells) {
        List<String> row = Stream.of(cells).map(String::valueOf).toList();
        for (int column = 0; column < row.size(); column++) {
            widths[column] = Math.max(widths[column], row.get(column).length());
        }
        rows.add(row);
    }

    public void note(String line) {
        notes.add(line);
    }

    /** Prints the rows and then the notes. The heading is left out if there are no rows. */
    public void print(Terminal terminal) throws IOException {
        if (rows.size() > 1) {
            printRows(terminal);
        }
        for (String note : notes) {
            terminal.result(note);
        }
    }

    private void printRows(Terminal terminal) throws IOException {
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.size() - 1; column++) {
                line.append(row.get(column))
                        .repeat(' ', widths[column] - row.get(column).length() + 2);
            }
            terminal.result(line + row.getLast());
        }
    }
}
