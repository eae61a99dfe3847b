package io.rdmo.internal.link;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * One side's TLS 1.3: the certificate that it shows, and the authorities of which it demands one. Without authorities
 * any certificate will do, since the {@link Handshake} then proves the token on that very connection. Thread-safe.
 */
public final class Tls {
    private static final String[] PROTOCOLS = {"TLSv1.3"};

    /** The fastest comes first. */
    private static final String[] SUITES = {
        "TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"
    };

    /** No ticket is issued for longer than TLS's week. So no session is resumed, and each checks the certificates. */
    private static final Duration TOO_LONG_FOR_A_TICKET = Duration.ofDays(8);

    private static final int BINDING_BYTES = 32;

    private final @Nullable Identity identity;
    private final List<X509Certificate> authorities;
    private @Nullable SSLContext context;

    private Tls(@Nullable Identity identity, List<X509Certificate> authorities) {
        this.identity = identity;
        this.authorities = authorities;
    }

    /** Throws {@link IllegalArgumentException} if a file is unusable. */
    static Tls read(@Nullable Path certificate, @Nullable Path key, @Nullable Path authority) {
        return new Tls(
                certificate == null || key == null ? null : Identity.read(certificate, key),
                authority == null ? List.of() : readAuthorities(authority));
    }

    private static List<X509Certificate> readAuthorities(Path file) {
        List<X509Certificate> all = Pem.certificates(file, "CA file");
        List<X509Certificate> valid =
                all.stream().filter(each -> Identity.whyInvalid(each).isEmpty()).toList();
        if (valid.isEmpty()) {
            throw new IllegalArgumentException("the certificate in the CA file " + file + " "
                    + Identity.whyInvalid(all.getFirst()).orElse("is not valid"));
        }
        return valid;
    }

    public Tls with(Identity own) {
        return new Tls(own, authorities);
    }

    public Optional<Identity> identity() {
        return Optional.ofNullable(identity);
    }

    public boolean checksPeer() {
        return !authorities.isEmpty();
    }

    /** The first call takes a fifth of a second in a new JVM. */
    public synchronized SSLContext context() {
        if (context == null) {
            try {
                SSLContext made = SSLContext.getInstance(PROTOCOLS[0]);
                made.init(identity == null ? new KeyManager[0] : new KeyManager[] {identity}, trust(), null);
                made.getServerSessionContext().setSessionTimeout((int) TOO_LONG_FOR_A_TICKET.toSeconds());
                made.getServerSessionContext().setSessionCacheSize(1);
                made.getClientSessionContext().setSessionCacheSize(1);
                context = made;
            } catch (GeneralSecurityException | IOException e) {
                throw new IllegalStateException("this JVM has no TLS 1.3", e);
            }
        }
        return context;
    }

    private TrustManager[] trust() throws GeneralSecurityException, IOException {
        if (!checksPeer()) {
            return new TrustManager[] {new AnyWorker()};
        }
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (X509Certificate authority : authorities) {
            store.setCertificateEntry(Integer.toString(store.size()), authority);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(store);
        return factory.getTrustManagers();
    }

    SSLEngine clientEngine(Address worker) {
        SSLEngine engine = checksPeer()
                ? context().createSSLEngine(worker.host(), worker.port())
                : context().createSSLEngine();
        engine.setUseClientMode(true);
        SSLParameters parameters = parameters(engine);
        if (checksPeer()) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        }
        engine.setSSLParameters(parameters);
        return engine;
    }

    public SSLEngine workerEngine() {
        SSLEngine engine = context().createSSLEngine();
        engine.setUseClientMode(false);
        SSLParameters parameters = parameters(engine);
        parameters.setNeedClientAuth(checksPeer());
        engine.setSSLParameters(parameters);
        return engine;
    }

    private static SSLParameters parameters(SSLEngine engine) {
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setProtocols(PROTOCOLS);
        parameters.setCipherSuites(SUITES);
        // The cheap groups only, so that a stranger cannot choose one that costs the worker a tenth of a second.
        parameters.setNamedGroups(new String[] {"x25519", "secp256r1"});
        return parameters;
    }

    /** Returns RFC 9266's tls-exporter of a finished handshake, which no other TLS connection has. */
    byte[] binding(SSLEngine engine) throws IOException {
        ExtendedSSLSession session = (ExtendedSSLSession) engine.getSession();
        if (checksPeer()) {
            // The JDK does not look at the dates of a certificate that is itself among the authorities.
            Optional<String> why = Identity.whyInvalid((X509Certificate) session.getPeerCertificates()[0]);
            if (why.isPresent()) {
                throw new Denied("its certificate " + why.get());
            }
        }
        return session.exportKeyingMaterialData("EXPORTER-Channel-Binding", new byte[0], BINDING_BYTES);
    }

    /** Explains a failed TLS handshake, of the peer. */
    static Denied explain(SSLException failure) {
        boolean isCertificate = false;
        Throwable root = failure;
        for (; root.getCause() != null; root = root.getCause()) {
            isCertificate |= root.getCause() instanceof CertificateException;
        }
        String detail = Message.printable(String.valueOf(root.getMessage()), 300);
        if (root instanceof CertificateExpiredException) {
            return new Denied("its certificate has expired (" + detail + "): renew it");
        } else if (isCertificate) {
            return new Denied("its certificate does not pass --tls-ca, which must have issued it"
                    + " (and a worker's for the name by which it is reached): " + detail);
        } else if (detail.matches(".*Received fatal alert: .*(certificate|unknown_ca).*")) {
            return new Denied("it refuses this side's certificate, which its --tls-ca must have issued: " + detail);
        }
        return new Denied("TLS with it has failed: " + detail);
    }

    private static final class AnyWorker implements X509TrustManager {
        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            throw new CertificateException("no certificate was asked for");
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
