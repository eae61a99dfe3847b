package io.rdmo.internal.store;

import java.io.IOException;

/** The directory has reached its limit of regions, so retrying is of no use until a region is dropped. */
public final class TooManyRegions extends IOException {
    TooManyRegions(String message) {
        super(message);
    }
}
