package io.rdmo.worker.security;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Makes certificates for 127.0.0.1, as a site's authority would. */
final class Certificates {
    record Issued(String name, KeyPair keys, X509Certificate certificate) {
        String certificatePem() throws GeneralSecurityException {
            return pem("CERTIFICATE", certificate.getEncoded());
        }

        String keyPem() {
            return pem("PRIVATE KEY", keys.getPrivate().getEncoded());
        }

        Path certificateFile(Path directory) throws IOException, GeneralSecurityException {
            return Files.writeString(directory.resolve(name + ".crt"), certificatePem());
        }

        Path keyFile(Path directory) throws IOException {
            return Files.writeString(directory.resolve(name + ".key"), keyPem());
        }
    }

    private Certificates() {}

    /** A null issuer makes a self-signed one. */
    static Issued issue(String name, Issued issuer) {
        return issue(name, issuer, "EC", Duration.ofDays(30));
    }

    static Issued expired(String name, Issued issuer) {
        return issue(name, issuer, "EC", Duration.ofDays(-1));
    }

    /** The certificate is valid for the 60 days that end after {@code left}. */
    static Issued issue(String name, Issued issuer, String algorithm, Duration left) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(algorithm.equals("RSA") ? 2048 : algorithm.equals("EC") ? 256 : 255);
            KeyPair keys = generator.generateKeyPair();
            Instant end = Instant.now().plus(left);
            var builder = new JcaX509v3CertificateBuilder(
                            new X500Name("CN=" + (issuer == null ? name : issuer.name)),
                            BigInteger.ONE,
                            Date.from(end.minus(Duration.ofDays(60))),
                            Date.from(end),
                            new X500Name("CN=" + name),
                            keys.getPublic())
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                    .addExtension(
                            Extension.subjectAlternativeName,
                            false,
                            new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")));
            var signer = new JcaContentSignerBuilder("SHA256withECDSA")
                    .build((issuer == null ? keys : issuer.keys).getPrivate());
            return new Issued(name, keys, new JcaX509CertificateConverter().getCertificate(builder.build(signer)));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }

    static String pem(String label, byte[] der) {
        String base64 = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + base64 + "\n-----END " + label + "-----\n";
    }
}
