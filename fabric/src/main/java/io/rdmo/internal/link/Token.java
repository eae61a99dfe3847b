package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.nio.charset.Charset;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The secret that a worker shares with its clients. A link uses it as the key of an HMAC, and never sends it. */
public final class Token {
    /** For loopback. Everyone knows it, so a client must meet a {@link Challenge} too. */
    public static final Token NONE = new Token("none");

    static final int PROOF_BYTES = 32;

    private static final int MIN_BYTES = 16;
    private static final int MAX_BYTES = 4096;
    private static final String HMAC = "HmacSHA256";
    private static final Pattern TEXT = Pattern.compile("\\uFEFF?([\\p{Graph}\\s]*)");
    private static final SecureRandom RANDOM = new SecureRandom();

    private final SecretKeySpec key;

    private Token(String secret) {
        key = new SecretKeySpec(secret.getBytes(ISO_8859_1), HMAC);
    }

    /**
     * Reads a token file, ignoring white space at its ends, a byte-order mark and the style of line ending.
     *
     * @throws IllegalArgumentException if the file cannot be read, or has under 16 or over 4,096 bytes
     */
    public static Token read(Path file) {
        byte[] bytes = TextFile.firstBytes(file, "token file", MAX_BYTES + 1);
        String secret = withoutEditorsMarks(bytes);
        if (secret.length() < MIN_BYTES || bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException("the token in " + file + " must have " + MIN_BYTES + " to " + MAX_BYTES
                    + " bytes: make one with head -c 32 /dev/urandom | base64");
        }
        return new Token(secret);
    }

    /** Returns the token that a client has given as a password, which may be a token file's bytes as they are. */
    public static Optional<Token> ofPassword(byte[] password) {
        String secret = password.length > MAX_BYTES ? "" : withoutEditorsMarks(password);
        return secret.length() < MIN_BYTES ? Optional.empty() : Optional.of(new Token(secret));
    }

    /** A token is copied between hosts, and must not be changed by Windows line endings or byte-order marks. */
    private static String withoutEditorsMarks(byte[] bytes) {
        for (Charset charset : List.of(UTF_8, UTF_16)) {
            Matcher text = TEXT.matcher(new String(bytes, charset));
            if (text.matches()) {
                return text.group(1)
                        .lines()
                        .map(String::strip)
                        .collect(joining("\n"))
                        .strip();
            }
        }
        return new String(bytes, ISO_8859_1).strip();
    }

    /** Returns an unguessable number that is never zero. */
    public static long randomId() {
        return RANDOM.nextLong() | 1;
    }

    static byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    public boolean isSecret() {
        return !equals(NONE);
    }

    /** Returns the HMAC of the role and the transcript. The role keeps one side's proof from serving as the other's. */
    byte[] prove(String role, byte[] transcript) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(key);
            mac.update(role.getBytes(US_ASCII));
            return mac.doFinal(transcript);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JVM has " + HMAC, e);
        }
    }

    /** Takes the same time wherever two tokens of one length differ. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Token token && MessageDigest.isEqual(key.getEncoded(), token.key.getEncoded());
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(key.getEncoded());
    }
}
