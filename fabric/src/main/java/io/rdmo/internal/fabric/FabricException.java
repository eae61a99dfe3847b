package io.rdmo.internal.fabric;

import java.io.IOException;

/** An error that libfabric reported, with its own text. */
public final class FabricException extends IOException {
    private final int code;

    FabricException(String message, int code) {
        super(message);
        this.code = code;
    }

    /** The positive {@code fi_errno}. Providers differ in which they give for one cause, so it is only for reports. */
    public int code() {
        return code;
    }
}
