package io.rdmo.internal.access;

import io.rdmo.internal.link.FileStamp;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.os.Credentials;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a worker's tokens and their grants. Beside each token file, {@code FILE.next} may hold a second token with the
 * same grant, so that clients can move to it before it replaces the first. One thread uses a keyring at a time.
 *
 * <p>A file that is gone, invalid or unreadable grants nothing, so that no attempt to revoke a token leaves it working.
 * The exception is an unreadable file that has not changed since it was read: a flood that uses up the process's
 * descriptors must not lock every client out.
 */
final class Keyring {
    private final @Nullable Path tokenFile;
    private final @Nullable Path grantsFile;
    private Map<FileStamp, List<GrantsFile.Line>> knownLines = Map.of();
    private Map<FileStamp, Token> knownTokens = Map.of();

    Keyring(@Nullable Path tokenFile, @Nullable Path grantsFile) {
        if (grantsFile != null && tokenFile == null) {
            throw new IllegalArgumentException("--grants adds tokens to the worker's own: give --token-file too");
        }
        this.tokenFile = tokenFile;
        this.grantsFile = grantsFile;
    }

    /** Returns what the files grant now, and reports whatever is wrong with them. */
    Map<Token, Grant> read(Consumer<String> problems) {
        if (tokenFile == null) {
            return Map.of(Token.NONE, Grant.ALL);
        }
        Reading reading = new Reading();
        reading.addWithNext(tokenFile, Grant.ALL, problems);
        for (GrantsFile.Line line : grantsFile == null ? List.<GrantsFile.Line>of() : lines(grantsFile, problems)) {
            reading.addWithNext(
                    line.tokenFile(), line.grant(), problem -> problems.accept(line.place() + ": " + problem));
        }
        knownTokens = reading.tokens;
        return Map.copyOf(reading.grants);
    }

    private List<GrantsFile.Line> lines(Path file, Consumer<String> problems) {
        FileStamp stamp = FileStamp.of(file);
        List<GrantsFile.Line> lines;
        try {
            lines = GrantsFile.read(trusted(file, "grants file"), problems);
        } catch (IllegalArgumentException e) {
            problems.accept(e.getMessage());
            lines = e.getCause() instanceof IOException ? knownLines.getOrDefault(stamp, List.of()) : List.of();
        }
        knownLines = Map.of(stamp, lines);
        return lines;
    }

    /** Opening a pipe would wait for a writer. In a directory such as /tmp, any user could add a token of their own. */
    private static Path trusted(Path file, String what) {
        try {
            int owner = (Integer) Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS);
            if (Files.exists(file) && !Files.isRegularFile(file)) {
                throw new IllegalArgumentException(file + " is not a regular file");
            } else if (owner != Credentials.ROOT
                    && owner != Credentials.user()
                    && Files.getPosixFilePermissions(file.toAbsolutePath().resolveSibling("."))
                            .contains(PosixFilePermission.OTHERS_WRITE)) {
                throw new IllegalArgumentException("the " + what + " " + file + " belongs to another user, in a"
                        + " directory where anyone can create files: keep such files in a private directory");
            }
            return file;
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read the " + what + " " + Failures.explain(e), e);
        }
    }

    private final class Reading {
        final Map<Token, Grant> grants = new HashMap<>();
        final Map<FileStamp, Token> tokens = new HashMap<>();

        void addWithNext(Path file, Grant grant, Consumer<String> problems) {
            add(file, grant, problems);
            Path next = Path.of(file + ".next");
            if (Files.exists(next)) {
                add(next, grant, problems);
            }
        }

        private void add(Path file, Grant grant, Consumer<String> problems) {
            FileStamp stamp = FileStamp.of(file);
            Token token;
            try {
                token = Token.read(trusted(file, "token file"));
            } catch (IllegalArgumentException e) {
                problems.accept(e.getMessage());
                token = e.getCause() instanceof IOException ? knownTokens.get(stamp) : null;
            }
            if (token != null) {
                tokens.put(stamp, token);
                Grant earlier = grants.putIfAbsent(token, grant);
                if (earlier != null && !earlier.equals(grant)) {
                    problems.accept(file + " holds the same token as " + earlier + ": give each grant its own");
                }
            }
        }
    }
}
