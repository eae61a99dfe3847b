package io.rdmo.internal.link;

import java.io.IOException;

/** A failure that trying again will not mend, such as a wrong token or a missing library. */
public final class Denied extends IOException {
    public Denied(String message) {
        super(message);
    }
}
