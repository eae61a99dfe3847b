package io.rdmo.internal.respport;

import io.rdmo.internal.link.AdmissionPolicy;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Tls;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.resp.Access;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** One client's rights under the worker's policy as it is now, so a change of a grant applies to its next command. */
final class ClientAccess implements Access {
    /** How a client has reached the worker. */
    enum Origin {
        /** The kernel has checked the socket's permissions. */
        UNIX_SOCKET,
        /** On loopback, a user who could write the directory. */
        WRITER,
        /** Anyone else on loopback. */
        LOOPBACK,
        NETWORK
    }

    private final Supplier<AdmissionPolicy> policy;
    private final Origin origin;
    private volatile @Nullable Token token;

    ClientAccess(Supplier<AdmissionPolicy> policy, Origin origin) {
        this.policy = policy;
        this.origin = origin;
    }

    @Override
    public @Nullable SSLEngine newTlsEngine() {
        Tls tls = policy.get().tls();
        return tls == null || origin == Origin.UNIX_SOCKET ? null : tls.workerEngine();
    }

    /** Only TLS can show the certificate that {@code --tls-ca} demands. */
    @Override
    public boolean needsTls() {
        Tls tls = policy.get().tls();
        return origin == Origin.NETWORK || (origin != Origin.UNIX_SOCKET && tls != null && tls.checksPeer());
    }

    @Override
    public @Nullable String whyNotAdmitted() {
        if (token != null || origin == Origin.UNIX_SOCKET || origin == Origin.WRITER) {
            return null;
        }
        return policy.get().hasTokens()
                ? "Authentication required: give the worker's token, or that of a grant, as the password"
                : "your user could not write the worker's directory: run as its owner or as an account of its group,"
                        + " or have the worker take --resp unix:PATH or --token-file";
    }

    @Override
    public @Nullable String authenticate(byte[] password) {
        AdmissionPolicy now = policy.get();
        if (!now.hasTokens()) {
            return "this worker has no token: connect without a password";
        }
        // Each comparison takes the same time, which a lookup by hash would not.
        Optional<Token> known = Token.ofPassword(password)
                .filter(given ->
                        now.grants().keySet().stream().filter(given::equals).count() > 0);
        if (known.isEmpty()) {
            return "that is not a token of this worker";
        }
        token = known.orElseThrow();
        return null;
    }

    @Override
    public boolean isRevoked() {
        return token != null && grant() == null;
    }

    private @Nullable Grant grant() {
        Token given = token;
        return given != null ? policy.get().grants().get(given) : whyNotAdmitted() == null ? Grant.ALL : null;
    }

    @Override
    public @Nullable String whyDenied(Right needed, String target, String action) {
        Grant grant = grant();
        if (grant == null) {
            return "the token of this connection has been removed";
        }
        try {
            grant.require(needed == Right.READ ? Grant.Right.READ : Grant.Right.WRITE, target, action);
            return null;
        } catch (Denied e) {
            return e.getMessage();
        }
    }
}
