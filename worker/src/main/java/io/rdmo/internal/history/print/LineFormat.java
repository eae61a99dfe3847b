package io.rdmo.internal.history.print;

import io.rdmo.internal.history.Remark;
import io.rdmo.internal.history.Seen;

/** Writes what an inspection finds, each as one line with no ending. One thread uses it. */
public sealed interface LineFormat permits JsonLines, TextLines {
    void request(Seen seen, StringBuilder out);

    void remark(Remark remark, StringBuilder out);
}
