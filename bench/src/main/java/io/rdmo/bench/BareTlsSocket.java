package io.rdmo.bench;

import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Identity;
import io.rdmo.internal.link.Tls;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The JDK's TLS 1.3 over a {@link BareSocket}. The server's engine has a worker's settings, and so its cipher. Records
 * are kept in arrays, on which the JDK's AES-GCM is fastest, and each system call moves up to sixteen.
 */
final class BareTlsSocket extends BareSocket {
    private static final int RECORD_BYTES = 17 << 10;
    private static final int BUFFER_BYTES = 16 * RECORD_BYTES;

    /** AES-GCM is slow until it has been called often enough to be compiled, so the first records are small. */
    private static final int SMALL_RECORDS = 32 << 10;

    private static final int SMALL_RECORD_BYTES = 1 << 10;

    private final SSLEngine engine;
    private final ByteBuffer outgoing = ByteBuffer.allocate(BUFFER_BYTES);
    private final ByteBuffer incoming = ByteBuffer.allocate(BUFFER_BYTES).flip();

    /** The engine wants more room than a record's bytes take, which the end of a buffer does not have. */
    private final ByteBuffer lastRecord = ByteBuffer.allocate(RECORD_BYTES);

    private boolean hasShakenHands;
    private long sentRecords;

    BareTlsSocket(SocketChannel channel, boolean isServer) throws IOException {
        super(channel);
        Tls tls = Credentials.NONE.tls(_ -> {});
        engine =
                isServer ? tls.with(selfSigned()).workerEngine() : tls.context().createSSLEngine();
        engine.setUseClientMode(!isServer);
    }

    private static Identity selfSigned() throws IOException {
        try {
            KeyPair keys = KeyPairGenerator.getInstance("EC").generateKeyPair();
            X500Name name = new X500Name("CN=bench");
            Instant now = Instant.now();
            Date end = Date.from(now.plus(Duration.ofDays(1)));
            X509Certificate certificate = new JcaX509CertificateConverter()
                    .getCertificate(new JcaX509v3CertificateBuilder(
                                    name, BigInteger.ONE, Date.from(now), end, name, keys.getPublic())
                            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
            return new Identity(keys.getPrivate(), List.of(certificate));
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException("this JVM cannot make a certificate", e);
        }
    }

    @Override
    void prepare() throws IOException {
        if (!hasShakenHands) {
            engine.beginHandshake();
            finishHandshake();
            hasShakenHands = true;
        }
    }

    private void finishHandshake() throws IOException {
        while (engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> {
                    engine.wrap(ByteBuffer.allocate(0), outgoing.clear());
                    super.send(outgoing.flip());
                }
                default -> unwrap(lastRecord.clear());
            }
        }
    }

    @Override
    ByteBuffer source(byte[] bytes) {
        return ByteBuffer.wrap(bytes);
    }

    @Override
    void send(ByteBuffer bytes) throws IOException {
        int end = bytes.limit();
        while (bytes.hasRemaining()) {
            outgoing.clear();
            while (bytes.hasRemaining() && outgoing.remaining() >= RECORD_BYTES) {
                if (sentRecords++ < SMALL_RECORDS) {
                    bytes.limit(Math.min(end, bytes.position() + SMALL_RECORD_BYTES));
                }
                engine.wrap(bytes, outgoing);
                bytes.limit(end);
            }
            super.send(outgoing.flip());
        }
    }

    @Override
    void receive(ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            if (into.remaining() >= RECORD_BYTES) {
                unwrap(into);
            } else {
                unwrap(lastRecord.clear());
                into.put(lastRecord.flip());
            }
            // A long run updates its keys.
            finishHandshake();
        }
    }

    /** Decrypts one record, or else reads more of it. */
    private void unwrap(ByteBuffer into) throws IOException {
        switch (engine.unwrap(incoming, into).getStatus()) {
            case OK -> {}
            case BUFFER_UNDERFLOW -> {
                read(incoming.compact());
                incoming.flip();
            }
            case BUFFER_OVERFLOW, CLOSED -> throw new SSLException("the other process has ended or broken TLS");
        }
    }
}
