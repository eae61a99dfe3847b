package io.rdmo.internal.link;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whom a worker admits at one moment, and how.
 *
 * @param grants what each token may do; without tokens, it has only {@link Token#NONE}
 * @param tls null if connections are in the clear, as they are without tokens or a certificate
 */
public record AdmissionPolicy(
        Map<Token, Grant> grants, @Nullable Tls tls) {
    /** For loopback without a token. */
    public static final AdmissionPolicy LOCAL = new AdmissionPolicy(Map.of(Token.NONE, Grant.ALL), null);

    public boolean hasTokens() {
        return !grants.containsKey(Token.NONE);
    }
}
