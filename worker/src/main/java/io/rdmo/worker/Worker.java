package io.rdmo.worker;

import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.respport.RespAddress;
import io.rdmo.internal.respport.RespSettings;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The worker that {@code rdmo worker} runs, inside the caller's JVM. It serves every target in a directory, including
 * targets created later, and logs through SLF4J. Its threads are named {@code rdmo-*}, and end at {@link #close}.
 *
 * {@snippet :
 * try (Worker worker = Worker.start(directory); Rdmo rdmo = Rdmo.open(directory)) {
 *     codeUnderTest.run(rdmo);
 * }
 * }
 */
public final class Worker implements AutoCloseable {
    private final Supervisor supervisor;

    private Worker(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    /**
     * Starts a worker with the default settings, and creates the directory if it is missing. Any thread may call it.
     *
     * @throws IOException if the directory already has a worker or cannot be used, or if the JVM lacks required flags,
     *     which the message lists
     */
    public static Worker start(Path directory) throws IOException {
        return builder().start(directory);
    }

    /** {@return a builder that has the default settings} */
    public static Builder builder() {
        return new Builder();
    }

    /** A worker's settings, which match the options of {@code rdmo worker}. A builder is not thread-safe. */
    public static final class Builder {
        private int threads = Settings.DEFAULTS.threads();
        private long retainBytes = Settings.DEFAULTS.retainBytes();
        private long backlogBytes = Settings.DEFAULTS.backlogBytes();
        private boolean sync = Settings.DEFAULTS.sync();
        private Settings.@Nullable Port port;
        private @Nullable Path grantsFile;
        private @Nullable HttpSettings http;
        private @Nullable RespAddress resp;
        private @Nullable Credentials respCredentials;

        private Builder() {}

        /** Sets the number of engine threads, from 1 to 64, by default 1. Each target runs on only one of them. */
        public Builder threads(int count) {
            threads = count;
            return this;
        }

        /** Sets the applied history that each target keeps, by default 1 GiB. Unapplied requests are never deleted. */
        public Builder retainBytes(long bytes) {
            retainBytes = bytes;
            return this;
        }

        /** Sets how many unapplied bytes an endpoint may have before its client's calls wait, by default 256 MiB. */
        public Builder backlogBytes(long bytes) {
            backlogBytes = bytes;
            return this;
        }

        /** Sets whether flushed writes to regions on a disk also survive power loss. The default is false. */
        public Builder sync(boolean forceEachGroup) {
            sync = forceEachGroup;
            return this;
        }

        /**
         * Makes the worker listen at {@code HOST:PORT} for {@linkplain io.rdmo.Rdmo#connect remote clients}. By
         * default it does not listen. Port 0 picks a free port: see {@link Worker#address}.
         *
         * @param options the timeout is how long a silent client keeps its lease; a token is required off loopback
         * @throws IllegalArgumentException if the address is malformed, or a token or TLS file is unusable
         */
        public Builder listen(String address, FabricOptions options) {
            LinkSettings links = LinkSettings.of(
                    credentials(options), options.provider(), options.device(), options.address(), options.timeout());
            port = new Settings.Port(Address.parse(address), links);
            return this;
        }

        /**
         * Makes the worker serve Redis clients at {@code HOST:PORT} or {@code unix:PATH}. By default it serves none.
         * Port 0 picks a free port: see {@link Worker#respAddress}. The token and TLS files are those of {@link
         * #listen}, if any. Without a token, the address must be a Unix socket or on loopback, and only those who could
         * write the directory are admitted.
         *
         * @throws IllegalArgumentException if the address is malformed
         */
        public Builder resp(String address) {
            resp = RespAddress.parse(address);
            respCredentials = null;
            return this;
        }

        /**
         * Serves Redis clients as {@link #resp(String)} does, with the token and the TLS files of these options.
         *
         * @throws IllegalArgumentException if the address is malformed, or a token or TLS file is unusable
         */
        public Builder resp(String address, FabricOptions options) {
            Credentials credentials = credentials(options);
            resp = RespAddress.parse(address);
            respCredentials = credentials;
            return this;
        }

        private static Credentials credentials(FabricOptions options) {
            return Credentials.read(options.tokenFile(), options.tlsCertificate(), options.tlsKey(), options.tlsCa());
        }

        /**
         * Gives a listening worker further tokens, each limited to named targets and to a right. Each line of the file
         * is {@code NAME RIGHT TARGETS TOKEN-FILE}, such as {@code dashboard read prices,orders dashboard.token}. A
         * right is {@code read}, {@code write} or {@code admin}, and includes those before it. {@code *} is every
         * target. The worker follows changes to the files, and a token that is removed stops working within 2 seconds.
         */
        public Builder grants(Path file) {
            grantsFile = Objects.requireNonNull(file);
            return this;
        }

        /**
         * Makes the worker serve {@code /metrics}, {@code /livez} and {@code /readyz} at {@code HOST:PORT}, to anyone
         * who can connect. By default it serves no HTTP. Port 0 picks a free port: see {@link Worker#httpAddress}.
         *
         * @throws IllegalArgumentException if the address is malformed
         */
        public Builder http(String address) {
            http = HttpSettings.at(address);
            return this;
        }

        /**
         * Starts a worker with these settings, and otherwise behaves as {@link Worker#start} does.
         *
         * @throws IllegalArgumentException if a setting is out of range, listening off loopback lacks a token, or the
         *     grants are unusable
         */
        public Worker start(Path directory) throws IOException {
            if (grantsFile != null && port == null && resp == null) {
                throw new IllegalArgumentException("grants have no effect unless the worker listens");
            }
            Settings.Port granted = port == null ? null : new Settings.Port(port.address(), port.links(), grantsFile);
            Credentials shared = port == null ? Credentials.NONE : port.links().credentials();
            RespSettings served = resp == null
                    ? null
                    : new RespSettings(resp, Objects.requireNonNullElse(respCredentials, shared), grantsFile);
            return new Worker(Supervisor.start(
                    directory, new Settings(threads, retainBytes, backlogBytes, sync, granted, http, served)));
        }
    }

    /** {@return the {@code HOST:PORT} at which the worker listens for remote clients, or empty if it does not} */
    public Optional<String> address() {
        return supervisor.address();
    }

    /** {@return the {@code HOST:PORT} or {@code unix:PATH} at which the worker serves Redis clients, or else empty} */
    public Optional<String> respAddress() {
        return supervisor.respAddress();
    }

    /** {@return the {@code HOST:PORT} at which the worker serves metrics and probes, or empty if it does not} */
    public Optional<String> httpAddress() {
        return supervisor.httpAddress();
    }

    /**
     * Returns a future that completes once the worker has stopped. Any thread may call it. The worker stops by itself
     * if its directory is removed, moved or replaced, or if one of its threads dies.
     *
     * @return a future that completes normally after a clean {@link #close}, and otherwise exceptionally with the cause
     */
    public CompletableFuture<Void> onExit() {
        return supervisor.onExit();
    }

    /**
     * Stops the worker, and waits until it has finished the requests under way, forced its targets to disk and unlocked
     * the directory. Other requests stay queued for the next worker. Any thread may call it, more than once.
     *
     * @throws java.io.UncheckedIOException if a target could not be forced to disk; that target is then held paused
     */
    @Override
    public void close() {
        supervisor.close();
    }
}
