package io.rdmo.internal.history.print;

import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.RecordedRequest;
import java.io.IOException;

/** Formats each finding of an inspection as one line, without a line ending. Not thread-safe. */
public sealed interface LineFormat permits JsonLines, TextLines {
    String request(RecordedRequest recorded) throws IOException;

    String notice(Notice notice);
}
