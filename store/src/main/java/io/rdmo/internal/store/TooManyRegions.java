package io.rdmo.internal.store;

import java.io.IOException;

/** The directory has as many regions as it may, so trying again is of no use until one is dropped. */
public final class TooManyRegions extends IOException {
    TooManyRegions(String message) {
        super(message);
    }
}
