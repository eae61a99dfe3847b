package io.rdmo.internal.link;

import java.io.IOException;

/** A failure that a retry will not fix, such as a wrong token or a missing library. */
public final class Denied extends IOException {
    public Denied(String message) {
        super(message);
    }
}
