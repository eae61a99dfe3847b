package io.rdmo.internal.resp;

import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** What one connection may do. The worker decides that, since it has the tokens and certificates. Thread-safe. */
public interface Access {
    /** The rights that commands need. */
    enum Right {
        READ,
        WRITE
    }

    /** Returns an engine for a client that starts with TLS, or null if there is no TLS here. */
    @Nullable
    SSLEngine newTlsEngine();

    boolean needsTls();

    /** Why the client may send nothing but {@code AUTH} and {@code HELLO}, or null if it has been admitted. */
    @Nullable
    String whyNotAdmitted();

    /** Admits the client with the token's grant and returns null, or else returns why the token is no good. */
    @Nullable
    String authenticate(byte[] token);

    /** Whether the token with which the client was admitted has been removed. */
    boolean isRevoked();

    /**
     * Why the client may not do that in the target, or null if it may.
     *
     * @param action what the client tries, such as "create a region"
     */
    @Nullable
    String whyDenied(Right needed, String target, String action);
}
