package io.rdmo.internal.access;

import io.rdmo.internal.link.AdmissionPolicy;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Tls;
import io.rdmo.internal.link.Token;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a worker's token, grants and TLS files, and gives the policy that they make. A change of tokens counts once
 * two readings in a row agree, so a file that is being rewritten locks no one out. Thread-safe.
 */
public final class AccessFiles implements Supplier<AdmissionPolicy> {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final Duration BETWEEN_READINGS = Duration.ofMillis(400);
    private static final int MAX_WARNINGS = 10;

    private final Credentials credentials;
    private final Keyring keyring;
    private final Path directory;
    private final String host;
    private final InstantSource clock;

    private AdmissionPolicy policy;
    private Deadline nextReading = Deadline.after(BETWEEN_READINGS);
    private Map<Token, Grant> lastGrants;
    private Set<String> lastProblems = Set.of();
    private Set<String> warned = Set.of();

    /** The TLS files from which {@link #withOwn} was made. */
    private @Nullable Tls given;

    private @Nullable Tls withOwn;

    /**
     * Reads the files, and makes the directory's certificate if it needs one. The caller must be the directory's worker.
     *
     * @param host where the worker listens
     * @throws IllegalArgumentException if a file is unusable
     */
    public AccessFiles(
            Credentials credentials, @Nullable Path grantsFile, Path directory, String host, InstantSource clock) {
        check(credentials, grantsFile);
        this.credentials = credentials;
        this.directory = directory;
        this.host = host;
        this.clock = clock;
        keyring = new Keyring(credentials.tokenFile().orElse(null), grantsFile);
        lastGrants = keyring.read(_ -> {});
        policy = new AdmissionPolicy(lastGrants, tls(_ -> {}));
    }

    /** Throws what the constructor would throw, and makes nothing. */
    public static void check(Credentials credentials, @Nullable Path grantsFile) {
        new Keyring(credentials.tokenFile().orElse(null), grantsFile).read(problem -> {
            throw new IllegalArgumentException(problem);
        });
        Tls files = credentials.tls(_ -> {});
        if (files.checksPeer() && !usesTls(credentials, files)) {
            throw new IllegalArgumentException("a worker's --tls-ca has no effect without TLS: give --token-file too");
        }
    }

    private static boolean usesTls(Credentials credentials, Tls files) {
        return credentials.tokenFile().isPresent() || files.identity().isPresent();
    }

    @Override
    public synchronized AdmissionPolicy get() {
        if (nextReading.hasPassed()) {
            readAgain();
        }
        return policy;
    }

    synchronized void readAgain() {
        Set<String> problems = new LinkedHashSet<>();
        Map<Token, Grant> grants = keyring.read(problems::add);
        Map<Token, Grant> agreed = grants.equals(lastGrants) ? grants : policy.grants();
        if (!agreed.equals(policy.grants())) {
            LOG.info("the tokens or their grants have changed; tokens accepted now: {}", agreed.size());
        }
        policy = new AdmissionPolicy(agreed, tls(problems::add));
        if (problems.equals(lastProblems)) {
            problems.stream()
                    .filter(problem -> !warned.contains(problem))
                    .limit(MAX_WARNINGS)
                    .forEach(problem -> LOG.warn("{}", problem));
            warned = problems;
        }
        lastGrants = grants;
        lastProblems = problems;
        nextReading = Deadline.after(BETWEEN_READINGS);
    }

    private @Nullable Tls tls(Consumer<String> problems) {
        Tls files = credentials.tls(problems);
        Instant now = clock.instant();
        if (!usesTls(credentials, files)) {
            return null;
        } else if (files.identity().isPresent()) {
            Instant expiry = files.identity().orElseThrow().expiry();
            if (now.isAfter(expiry)) {
                problems.accept("the certificate of --tls-cert expired at " + expiry
                        + ", so clients with --tls-ca refuse this worker: renew it");
            }
            return files;
        }
        if (withOwn == null
                || !files.equals(given)
                || OwnCertificate.isDue(withOwn.identity().orElseThrow(), now)) {
            given = files;
            withOwn = files.with(OwnCertificate.obtain(directory, host, now));
        }
        return withOwn;
    }
}
