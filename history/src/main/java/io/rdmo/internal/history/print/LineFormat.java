package io.rdmo.internal.history.print;

import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.RecordedRequest;

/** Writes what an inspection finds, each as one line with no ending. One thread uses it. */
public sealed interface LineFormat permits JsonLines, TextLines {
    void request(RecordedRequest recorded, StringBuilder out);

    void notice(Notice notice, StringBuilder out);
}
