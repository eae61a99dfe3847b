package io.rdmo.internal.link;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One side's token and TLS files, which may be replaced while it runs. Thread-safe. */
public final class Credentials {
    /** For loopback, in the clear. */
    public static final Credentials NONE = read(Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty());

    private final @Nullable Path tokenFile;
    private final Reloaded<Token> token;
    private final Reloaded<Tls> tls;

    private Credentials(@Nullable Path tokenFile, Reloaded<Token> token, Reloaded<Tls> tls) {
        this.tokenFile = tokenFile;
        this.token = token;
        this.tls = tls;
    }

    /** Throws {@link IllegalArgumentException} if a file is unreadable or invalid. */
    public static Credentials read(
            Optional<Path> tokenFile, Optional<Path> certificate, Optional<Path> key, Optional<Path> authority) {
        List<Path> pems =
                Stream.of(certificate, key, authority).flatMap(Optional::stream).toList();
        return new Credentials(
                tokenFile.orElse(null),
                new Reloaded<>(
                        tokenFile.stream().toList(),
                        () -> tokenFile.map(Token::read).orElse(Token.NONE)),
                new Reloaded<>(
                        pems, () -> Tls.read(certificate.orElse(null), key.orElse(null), authority.orElse(null))));
    }

    /** Returns credentials that have only a token. */
    public static Credentials read(Path tokenFile) {
        return read(Optional.of(tokenFile), Optional.empty(), Optional.empty(), Optional.empty());
    }

    public Optional<Path> tokenFile() {
        return Optional.ofNullable(tokenFile);
    }

    /** A client's token as it is now, or as it was last read if the file has become unusable. */
    Token token() {
        return token.get(_ -> {});
    }

    /** The TLS files as they were last usable. The result is the same object until they change. */
    public Tls tls(Consumer<String> problems) {
        return tls.get(problems);
    }

    /** Whether a connection was made with the token that is in the file now, which the worker is not about to drop. */
    public boolean isCurrent(Connection connection) {
        return connection.token().equals(token());
    }
}
