package io.rdmo.internal.store;

import java.io.IOException;

/** A stored file is missing or has wrong bytes. Unlike other failures, it will not pass, and it may be skipped. */
public final class Damage extends IOException {
    public Damage(String message) {
        super(message);
    }

    /** Any failure's message, with the way out if it is damage. */
    public static String explain(Throwable failure) {
        return Failures.explain(failure)
                + (failure instanceof Damage ? "; restore the file, or run rdmo resume --skip-damage" : "");
    }
}
