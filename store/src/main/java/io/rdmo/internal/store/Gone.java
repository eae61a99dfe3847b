package io.rdmo.internal.store;

import java.io.IOException;

/** A directory, target or endpoint that this process has open is no longer at its path. */
public final class Gone extends IOException {
    public Gone(String message) {
        super(message);
    }
}
