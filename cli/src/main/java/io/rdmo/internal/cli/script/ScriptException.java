package io.rdmo.internal.cli.script;

/** A script cannot be sent as it is. The message says where, and why. */
final class ScriptException extends Exception {
    /** The field is a path such as {@code entries[2].offset}, or empty if the fault is the whole line's. */
    ScriptException(long line, String field, String reason) {
        super("line " + line + (field.isEmpty() ? "" : ", field " + field) + ": " + reason);
    }

    ScriptException(String reason) {
        super(reason);
    }
}
