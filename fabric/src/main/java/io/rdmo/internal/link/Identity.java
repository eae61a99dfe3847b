package io.rdmo.internal.link;

import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** A private key and its chain of certificates, which one side of a TLS connection shows to the other. */
public final class Identity extends X509ExtendedKeyManager {
    /** The JDK's limits on what a peer may send are 8 certificates, and 32 KiB in a message. */
    private static final int MAX_CHAIN = 8;

    private static final String ALIAS = "rdmo";

    private final PrivateKey key;
    private final List<X509Certificate> chain;

    /** The chain starts with the key's own certificate. */
    public Identity(PrivateKey key, List<X509Certificate> chain) {
        this.key = key;
        this.chain = List.copyOf(chain);
    }

    /**
     * Reads PEM files, which may be one file. The key's own certificate may be anywhere in the chain.
     *
     * @throws IllegalArgumentException if a file is unusable, the files do not match, or the certificate is not valid
     */
    public static Identity read(Path certificateFile, Path keyFile) {
        List<X509Certificate> others = new ArrayList<>(Pem.certificates(certificateFile, "certificate file"));
        if (others.size() > MAX_CHAIN) {
            throw new IllegalArgumentException("the certificate file " + certificateFile + " has " + others.size()
                    + " certificates, and the limit is " + MAX_CHAIN + ": keep only the key's own and its issuers'");
        }
        PrivateKey key = Pem.privateKey(keyFile);
        X509Certificate own = others.stream()
                .filter(certificate -> matches(key, certificate))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the key in " + keyFile
                        + " does not match any certificate in " + certificateFile
                        + ": give the key for which the certificate was issued"));
        whyInvalid(own).ifPresent(why -> {
            throw new IllegalArgumentException("the certificate in " + certificateFile + " " + why);
        });
        List<X509Certificate> chain = new ArrayList<>();
        for (X509Certificate next = own; next != null; next = issuerOf(next, others)) {
            others.remove(next);
            chain.add(next);
        }
        chain.addAll(others);
        return new Identity(key, chain);
    }

    private static @Nullable X509Certificate issuerOf(X509Certificate issued, List<X509Certificate> candidates) {
        return candidates.stream()
                .filter(other -> other.getSubjectX500Principal().equals(issued.getIssuerX500Principal()))
                .findFirst()
                .orElse(null);
    }

    private static boolean matches(PrivateKey key, X509Certificate certificate) {
        try {
            Signature signature = Signature.getInstance(
                    switch (key.getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC" -> "SHA256withECDSA";
                        default -> key.getAlgorithm();
                    });
            byte[] sample = {1};
            signature.initSign(key);
            signature.update(sample);
            byte[] signed = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            signature.update(sample);
            return signature.verify(signed);
        } catch (GeneralSecurityException otherKind) {
            return false;
        }
    }

    /** Says, after the certificate's name, that it has expired or is not valid yet. */
    static Optional<String> whyInvalid(X509Certificate certificate) {
        Instant start = certificate.getNotBefore().toInstant();
        Instant end = certificate.getNotAfter().toInstant();
        Instant now = Instant.now();
        if (now.isAfter(end)) {
            return Optional.of("expired at " + end + ": renew it");
        }
        return now.isBefore(start)
                ? Optional.of("is not valid until " + start + ": check this host's clock")
                : Optional.empty();
    }

    public Instant expiry() {
        return chain.getFirst().getNotAfter().toInstant();
    }

    private @Nullable String aliasFor(String... keyTypes) {
        return List.of(keyTypes).contains(key.getAlgorithm()) ? ALIAS : null;
    }

    @Override
    public @Nullable String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
        return aliasFor(keyTypes);
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        return aliasFor(keyType);
    }

    @Override
    public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return aliasFor(keyTypes);
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        return aliasFor(keyType);
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return new String[] {ALIAS};
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return new String[] {ALIAS};
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return chain.toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return key;
    }
}
