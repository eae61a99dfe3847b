package io.rdmo.internal.access;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.internal.link.Identity;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.FileCreator;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The self-signed certificate that a worker keeps in its directory when it is given none. Clients trust the token and
 * not this certificate, so one that is lost, damaged or open to other users is simply replaced.
 */
final class OwnCertificate {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final Duration LIFE = Duration.ofDays(365);

    /** For a peer whose clock is wrong, the certificate starts this much early, and is renewed this much early. */
    private static final Duration MARGIN = Duration.ofDays(1);

    private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rw-------");

    private OwnCertificate() {}

    static boolean isDue(Identity identity, Instant now) {
        return now.plus(MARGIN).isAfter(identity.expiry());
    }

    /** Returns the directory's certificate, or else makes one, for loopback and the host that the worker listens on. */
    static Identity obtain(Path directory, String host, Instant now) {
        Path keyFile = directory.resolve(Directory.TLS_KEY);
        Path certificateFile = directory.resolve(Directory.TLS_CERTIFICATE);
        return kept(certificateFile, keyFile)
                .filter(identity -> !isDue(identity, now))
                .orElseGet(() -> Issuer.issue(certificateFile, keyFile, host, now));
    }

    private static Optional<Identity> kept(Path certificateFile, Path keyFile) {
        try {
            return Files.isRegularFile(certificateFile)
                            && Files.isRegularFile(keyFile)
                            && PRIVATE.containsAll(Files.getPosixFilePermissions(keyFile, LinkOption.NOFOLLOW_LINKS))
                    ? Optional.of(Identity.read(certificateFile, keyFile))
                    : Optional.empty();
        } catch (IOException | IllegalArgumentException unusable) {
            return Optional.empty();
        }
    }

    /** A class of its own, so that a worker that has its certificate does not load Bouncy Castle. */
    private static final class Issuer {
        static Identity issue(Path certificateFile, Path keyFile, String host, Instant now) {
            try {
                KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
                generator.initialize(new ECGenParameterSpec("secp256r1"));
                KeyPair keys = generator.generateKeyPair();
                X509Certificate certificate = sign(keys, host, now);
                byte[] key = pem("PRIVATE KEY", keys.getPrivate().getEncoded());
                save(keyFile, key, certificateFile, pem("CERTIFICATE", certificate.getEncoded()));
                return new Identity(keys.getPrivate(), List.of(certificate));
            } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
                throw new IllegalStateException("this JVM cannot make a certificate: give --tls-cert and --tls-key", e);
            }
        }

        private static X509Certificate sign(KeyPair keys, String host, Instant now)
                throws GeneralSecurityException, OperatorCreationException, IOException {
            X500Name name = new X500Name("CN=rdmo worker");
            GeneralName[] hosts = Stream.of("localhost", "127.0.0.1", "::1", host.replaceFirst("%.*", ""))
                    .distinct()
                    .map(each -> new GeneralName(
                            IPAddress.isValid(each) ? GeneralName.iPAddress : GeneralName.dNSName, each))
                    .toArray(GeneralName[]::new);
            return new JcaX509CertificateConverter()
                    .getCertificate(new JcaX509v3CertificateBuilder(
                                    name,
                                    new BigInteger(127, new SecureRandom()).setBit(127),
                                    Date.from(now.minus(MARGIN)),
                                    Date.from(now.plus(LIFE)),
                                    name,
                                    keys.getPublic())
                            .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(hosts))
                            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
        }

        private static byte[] pem(String label, byte[] der) throws IOException {
            StringWriter text = new StringWriter();
            try (PemWriter out = new PemWriter(text)) {
                out.writeObject(new PemObject(label, der));
            }
            return text.toString().getBytes(US_ASCII);
        }

        /** A full disk must not stop the worker, which is the way to free it. */
        private static void save(Path keyFile, byte[] key, Path certificateFile, byte[] certificate) {
            try {
                // Not through FileCreator, which opens a file of a shared directory to the group.
                Path draft = Disk.hiddenSibling(keyFile);
                try {
                    Files.write(Files.createFile(draft, PosixFilePermissions.asFileAttribute(PRIVATE)), key);
                    Files.move(draft, keyFile, StandardCopyOption.ATOMIC_MOVE);
                } finally {
                    Files.deleteIfExists(draft);
                }
                FileCreator.UNFORCED.replace(certificateFile, certificate);
                LOG.info("made the TLS certificate {}", certificateFile);
            } catch (IOException e) {
                LOG.warn("cannot save the TLS certificate, which lasts for this run only: {}", Failures.explain(e));
            }
        }
    }
}
