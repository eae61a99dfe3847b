package io.rdmo.internal.fabric;

import java.io.IOException;

/** An error that libfabric reported, with libfabric's text. */
public final class FabricException extends IOException {
    FabricException(String message) {
        super(message);
    }
}
