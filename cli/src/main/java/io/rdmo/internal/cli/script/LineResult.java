package io.rdmo.internal.cli.script;

import io.rdmo.Result;

/**
 * A result that is yet to be printed.
 *
 * @param line the script's line that asked, or 0 for a result that an earlier writer left and that has no known line
 * @param hasValue whether an applied request's value means anything
 */
record LineResult(long line, boolean hasValue, Result result) {
    static LineResult ofEarlierWriter(Result result) {
        return new LineResult(0, true, result);
    }
}
