package io.rdmo.internal.store;

import java.io.IOException;

/** A stored file is missing or has wrong bytes. Unlike other failures, damage is permanent, and may be skipped. */
public final class Damage extends IOException {
    private final boolean hasWayOut;

    public Damage(String message) {
        super(message);
        hasWayOut = false;
    }

    /** Wraps damage to a file that can be neither skipped nor restored alone, and adds what to do instead. */
    Damage(Damage damage, String wayOut) {
        super(damage.getMessage() + "; " + wayOut, damage);
        hasWayOut = true;
    }

    /** Any failure's message, with the way out if the failure is damage. */
    public static String explain(Throwable failure) {
        return Failures.explain(failure)
                + (failure instanceof Damage damage && !damage.hasWayOut
                        ? "; restore the file, or run rdmo resume --skip-damage"
                        : "");
    }
}
