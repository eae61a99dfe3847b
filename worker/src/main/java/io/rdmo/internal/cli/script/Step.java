package io.rdmo.internal.cli.script;

import io.rdmo.Pointer;
import io.rdmo.Scatter;

/** The request of one line, checked as far as a client can. It is valid until the next line is read. */
sealed interface Step {
    @SuppressWarnings("ArrayRecordComponent") // Steps are never compared.
    record AppendStep(Pointer pointer, byte[] payload, boolean fenced) implements Step {}

    /** {@code bytes} is what the entries take in a batch. */
    record ScatterStep(Scatter entries, int bytes, boolean fenced) implements Step {}

    record FlushStep() implements Step {}
}
