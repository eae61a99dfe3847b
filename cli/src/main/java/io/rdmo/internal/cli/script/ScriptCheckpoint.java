package io.rdmo.internal.cli.script;

/**
 * How far a script has been read, as an endpoint's checkpoint: the number of lines, then six digits that hash their
 * text. The hash keeps one script from being resumed at the line that another script had reached.
 */
record ScriptCheckpoint(long checkpoint) {
    private static final long DIGESTS = 1_000_000;

    /** The largest prime of six digits. */
    private static final long MODULUS = 999_983;

    static ScriptCheckpoint of(long line, long digest) {
        return new ScriptCheckpoint(line * DIGESTS + Math.floorMod(digest, MODULUS));
    }

    long line() {
        return checkpoint / DIGESTS;
    }
}
