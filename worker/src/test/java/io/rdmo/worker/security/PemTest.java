package io.rdmo.worker.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.internal.link.Identity;
import io.rdmo.worker.security.Certificates.Issued;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.interfaces.ECPrivateKey;
import java.time.Duration;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificates and keys as people save them, and as they get them wrong. */
class PemTest {
    private static final Issued CA = Certificates.issue("ca", null);
    private static final Issued OWN = Certificates.issue("own", CA);

    @TempDir
    Path directory;

    private Identity read(String certificate, String key) throws Exception {
        return Identity.read(
                Files.writeString(directory.resolve("the.crt"), certificate),
                Files.writeString(directory.resolve("the.key"), key));
    }

    private void assertRefused(String certificate, String key, String... why) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(certificate, key))
                .withMessageContainingAll(why)
                .withMessageNotContaining(OWN.keyPem().lines().toList().get(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void marksLineEndsIndentsAndCommentsChangeNothing(Charset charset) throws Exception {
        for (String end : new String[] {"\n", "\r\n", "\r", " \n    ", " "}) {
            String text = "\uFEFF" + OWN.certificatePem() + "subject=CN = ca\n\uFEFF"
                    + CA.certificatePem().strip() + OWN.keyPem();
            Path file = Files.writeString(directory.resolve("all.pem"), text.replace("\n", end), charset);

            assertThat(Identity.read(file, file).getCertificateChain(""))
                    .containsExactly(OWN.certificate(), CA.certificate());
        }
    }

    @Test
    void aKeyMayBeInPkcs1Form() throws Exception {
        Issued rsa = Certificates.issue("rsa", CA, "RSA", Duration.ofDays(1));
        StringWriter key = new StringWriter();
        try (JcaPEMWriter out = new JcaPEMWriter(key)) {
            out.writeObject(rsa.keys().getPrivate());
        }

        assertThat(key.toString()).contains("BEGIN RSA PRIVATE KEY");
        assertThat(read(rsa.certificatePem(), key.toString()).getPrivateKey(""))
                .isEqualTo(rsa.keys().getPrivate());
    }

    @Test
    void aKeyMayBeInSec1FormAfterItsParameters() throws Exception {
        var secret = ((ECPrivateKey) OWN.keys().getPrivate()).getS();
        var sec1 = new org.bouncycastle.asn1.sec.ECPrivateKey(256, secret, null, SECObjectIdentifiers.secp256r1);
        String key = Certificates.pem("EC PARAMETERS", SECObjectIdentifiers.secp256r1.getEncoded())
                + Certificates.pem("EC PRIVATE KEY", sec1.getEncoded());

        assertThat(((ECPrivateKey) read(OWN.certificatePem(), key).getPrivateKey("")).getS())
                .isEqualTo(secret);
    }

    @Test
    void aWrongKeyIsRefusedWithItsCause() throws Exception {
        String certificate = OWN.certificatePem();
        String key = OWN.keyPem();
        String older = key.replace("PRIVATE", "EC PRIVATE");

        assertRefused(certificate, CA.keyPem(), "the.key does not match", "the.crt");
        assertRefused(certificate, certificate, "the.key has no line", "the kind CERTIFICATE");
        assertRefused(certificate, key + CA.keyPem(), "has 2 private keys");
        assertRefused(certificate, key.substring(0, 100), "the.key is cut short");
        assertRefused(certificate, key.replaceFirst("\nM", "\nX"), "the.key is damaged");
        assertRefused(certificate, older.replaceFirst("\nM", "\nX"), "the.key is damaged");
        assertRefused(certificate, key.replace("PRIVATE", "OPENSSH PRIVATE"), "OPENSSH PRIVATE KEY", "is not an RSA");
        assertRefused(certificate, key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "is encrypted", "openssl pkey");
        assertRefused(certificate, older.replaceFirst("\n", "\nProc-Type: 4,ENCRYPTED\n\n"), "is encrypted");
    }

    @Test
    void aWrongCertificateIsRefusedWithItsCause() throws Exception {
        String certificate = OWN.certificatePem();
        String key = OWN.keyPem();
        Issued expired = Certificates.expired("old", CA);
        Issued early = Certificates.issue("early", CA, "EC", Duration.ofDays(90));

        assertRefused(expired.certificatePem(), expired.keyPem(), "the.crt expired at", "renew it");
        assertRefused(early.certificatePem(), early.keyPem(), "is not valid until", "clock");
        assertRefused(key, key, "the.crt has no line", "the kind PRIVATE KEY");
        assertRefused("", key, "it must be PEM");
        assertRefused(certificate + certificate.replaceFirst("\nM", "\nX"), key, "certificate 2 of", "is damaged");
        assertRefused(certificate.repeat(9), key, "the limit is 8");
        assertRefused(certificate + " ".repeat(1 << 20), key, "over 1 MiB");
    }

    @Test
    void aClientRefusesAnExpiredOrMissingAuthorityBeforeItConnects() throws Exception {
        Path expired = Certificates.expired("old", null).certificateFile(directory);
        FabricOptions options = FabricOptions.defaults();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Rdmo.connect("127.0.0.1:1", options.withTlsCa(expired)))
                .withMessageContaining("the CA file " + expired + " expired at");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Rdmo.connect("127.0.0.1:1", options.withTlsCa(directory.resolve("absent"))))
                .withMessageContaining("cannot read the CA file " + directory.resolve("absent"));
    }
}
