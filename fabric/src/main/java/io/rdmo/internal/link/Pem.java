package io.rdmo.internal.link;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;

/**
 * Reads certificates and private keys from PEM files. The JDK parses certificates and PKCS#8 keys, so Bouncy Castle,
 * which is ten times the size of a client and slow to load, is needed only for a key in an older form.
 */
final class Pem {
    private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----");
    private static final List<String> KEY_ALGORITHMS = List.of("EC", "RSA", "EdDSA");
    private static final String PKCS8 = "PRIVATE KEY";

    private record Block(String label, String body) {
        String base64() {
            return body.replaceAll("[\\s\\h]", "");
        }

        byte[] der() {
            return Base64.getDecoder().decode(base64());
        }
    }

    private Pem() {}

    /** Returns the file's certificates, of which there is at least one, or throws IllegalArgumentException. */
    static List<X509Certificate> certificates(Path file, String what) {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Block block : blocks(file, what, "CERTIFICATE", "openssl x509 -inform DER")) {
            try {
                certificates.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(block.der())));
            } catch (CertificateException | IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "certificate " + (certificates.size() + 1) + " of the " + what + " " + file
                                + " is damaged: copy the file again",
                        e);
            }
        }
        return certificates;
    }

    /** Returns the file's one key, or throws IllegalArgumentException with a message that shows none of the key. */
    static PrivateKey privateKey(Path file) {
        List<Block> blocks = blocks(file, "key file", PKCS8, "openssl pkey -inform DER");
        Block block = blocks.getFirst();
        if (blocks.size() > 1) {
            throw new IllegalArgumentException(
                    "the key file " + file + " has " + blocks.size() + " private keys: keep only the certificate's");
        } else if (block.label.startsWith("ENCRYPTED") || block.body.contains("Proc-Type:")) {
            throw new IllegalArgumentException("the key in " + file + " is encrypted, and rdmo takes no passphrase:"
                    + " decrypt it with openssl pkey -in " + file + " -out plain.pem, and give that file mode 600");
        }
        Exception failure = null;
        for (String algorithm : KEY_ALGORITHMS) {
            try {
                byte[] pkcs8 = block.label.equals(PKCS8) ? block.der() : OlderKey.toPkcs8(block);
                return KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
                failure = e;
            } catch (NoClassDefFoundError e) {
                throw new IllegalArgumentException(
                        "the key in " + file + " is not in PKCS#8 form: convert it with openssl pkey -in " + file
                                + ", or add org.bouncycastle:bcpkix-jdk18on to the class path",
                        e);
            }
        }
        throw new IllegalArgumentException(
                "the " + block.label + " in " + file + " is damaged, or is not an RSA, EC or EdDSA key for TLS",
                failure);
    }

    /** Returns the blocks whose label ends as wanted, of which there is at least one. Other text is skipped. */
    private static List<Block> blocks(Path file, String what, String wanted, String converter) {
        String text = TextFile.read(file, what);
        List<Block> blocks = new ArrayList<>();
        String other = null;
        Matcher begin = BEGIN.matcher(text);
        for (int end = 0; begin.find(end); ) {
            String label = begin.group(1);
            end = text.indexOf("-----END " + label + "-----", begin.end());
            if (end < 0) {
                throw new IllegalArgumentException("the " + what + " " + file + " is cut short, as its " + label
                        + " has no END line: copy it again");
            } else if (label.endsWith(wanted)) {
                blocks.add(new Block(label, text.substring(begin.end(), end)));
            } else {
                other = label;
            }
        }
        if (blocks.isEmpty()) {
            throw new IllegalArgumentException(
                    "the " + what + " " + file + " has no line -----BEGIN " + wanted + "-----"
                            + (other != null
                                    ? ", but holds a block of the kind " + other + ": is it the wrong file?"
                                    : ": it must be PEM, into which " + converter + " or openssl pkcs12 converts"));
        }
        return blocks;
    }

    /** PKCS#1 and SEC1. A class of its own, so that nothing else loads Bouncy Castle. */
    private static final class OlderKey {
        static byte[] toPkcs8(Block block) throws IOException {
            String text = "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(block.label, block.base64());
            try (PEMParser parser = new PEMParser(new StringReader(text))) {
                if (parser.readObject() instanceof PEMKeyPair pair) {
                    return pair.getPrivateKeyInfo().getEncoded();
                }
                throw new IOException("not a key pair");
            }
        }
    }
}
