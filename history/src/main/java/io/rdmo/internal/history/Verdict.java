package io.rdmo.internal.history;

import java.util.Locale;

/** How some live bytes compare with what history says they hold, from the best verdict to the worst. */
public enum Verdict {
    MATCHES,
    /** History does not say, or memory is out of reach or is being written. */
    UNKNOWN,
    /** Something other than a request has written the bytes. */
    DIFFERS;

    Verdict worse(Verdict other) {
        return compareTo(other) >= 0 ? this : other;
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
