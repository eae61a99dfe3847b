package io.rdmo.internal.access;

import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Token;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a worker's tokens and their grants. Beside each token file, {@code FILE.next} may hold a second token with the
 * same grant, so that clients can move to it before it replaces the first. One thread uses a keyring at a time.
 *
 * <p>A file that is gone or invalid grants nothing. A file that cannot be opened keeps what it last granted, since a
 * flood that uses up the process's descriptors must not lock every client out.
 */
final class Keyring {
    private final Credentials credentials;
    private final @Nullable Path grantsFile;
    private List<GrantsFile.Line> lines = List.of();
    private Map<Path, Token> known = Map.of();

    Keyring(Credentials credentials, @Nullable Path grantsFile) {
        if (grantsFile != null && credentials.tokenFile().isEmpty()) {
            throw new IllegalArgumentException("--grants adds tokens to the worker's own: give --token-file too");
        }
        this.credentials = credentials;
        this.grantsFile = grantsFile;
    }

    /** Returns what the files grant now, and reports whatever is wrong with them. */
    Map<Token, Grant> read(Consumer<String> problems) {
        Reading reading = new Reading();
        reading.grants.put(credentials.token(problems), Grant.ALL);
        credentials.tokenFile().ifPresent(file -> reading.addNext(file, Grant.ALL, problems));
        if (grantsFile != null) {
            try {
                lines = GrantsFile.read(regular(grantsFile), problems);
            } catch (IllegalArgumentException e) {
                problems.accept(e.getMessage());
                lines = mayPass(e, grantsFile) ? lines : List.of();
            }
        }
        for (GrantsFile.Line line : lines) {
            Consumer<String> placed = problem -> problems.accept(line.place() + ": " + problem);
            reading.add(line.tokenFile(), line.grant(), placed);
            reading.addNext(line.tokenFile(), line.grant(), placed);
        }
        known = reading.tokens;
        return Map.copyOf(reading.grants);
    }

    /** Opening a pipe would wait for a writer. */
    private static Path regular(Path file) {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new IllegalArgumentException(file + " is not a regular file");
        }
        return file;
    }

    private static boolean mayPass(IllegalArgumentException failure, Path file) {
        return failure.getCause() instanceof IOException && !Files.notExists(file);
    }

    private final class Reading {
        final Map<Token, Grant> grants = new HashMap<>();
        final Map<Path, Token> tokens = new HashMap<>();

        void addNext(Path file, Grant grant, Consumer<String> problems) {
            Path next = Path.of(file + ".next");
            if (Files.exists(next)) {
                add(next, grant, problems);
            }
        }

        void add(Path file, Grant grant, Consumer<String> problems) {
            Token token;
            try {
                token = Token.read(regular(file));
            } catch (IllegalArgumentException e) {
                problems.accept(e.getMessage());
                token = mayPass(e, file) ? known.get(file) : null;
            }
            if (token != null) {
                tokens.put(file, token);
                Grant earlier = grants.putIfAbsent(token, grant);
                if (earlier != null && !earlier.equals(grant)) {
                    problems.accept(file + " holds the same token as " + earlier + ": give each grant its own");
                }
            }
        }
    }
}
