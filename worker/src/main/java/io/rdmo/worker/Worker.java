package io.rdmo.worker;

import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The worker that {@code rdmo worker} runs, inside the caller's JVM. It serves every target in a directory, those made
 * later too, and logs through SLF4J. Its threads are named {@code rdmo-*}, and end at {@link #close}.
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
     * Starts a worker with the default settings. It makes the directory if need be.
     *
     * @throws IOException if the directory has a worker or cannot be used, or if the JVM lacks flags, which the message
     *     lists
     */
    public static Worker start(Path directory) throws IOException {
        return builder().start(directory);
    }

    /** {@return the default settings, to change before starting a worker} */
    public static Builder builder() {
        return new Builder();
    }

    /** The settings of a worker, which are those of {@code rdmo worker}. One thread uses it at a time. */
    public static final class Builder {
        private int threads = Settings.DEFAULTS.threads();
        private long retainBytes = Settings.DEFAULTS.retainBytes();
        private long backlogBytes = Settings.DEFAULTS.backlogBytes();
        private boolean sync = Settings.DEFAULTS.sync();
        private Settings.@Nullable Port port;
        private @Nullable HttpSettings http;

        private Builder() {}

        /** Spreads the targets over 1 to 64 threads, by default 1. Each target has one. */
        public Builder threads(int count) {
            threads = count;
            return this;
        }

        /** Sets how much applied history each target keeps, by default 1 GiB. Nothing unapplied is ever deleted. */
        public Builder retainBytes(long bytes) {
            retainBytes = bytes;
            return this;
        }

        /** Sets how much each endpoint may have unapplied before its calls wait, by default 256 MiB. */
        public Builder backlogBytes(long bytes) {
            backlogBytes = bytes;
            return this;
        }

        /** Sets whether what a flush has answered survives power loss too, in regions on a disk. By default not. */
        public Builder sync(boolean forceEachGroup) {
            sync = forceEachGroup;
            return this;
        }

        /**
         * Has it listen at {@code HOST:PORT} for {@linkplain io.rdmo.Rdmo#connect remote clients}, which needs libfabric.
         * By default nothing listens. Port 0 takes a free one, which {@link Worker#address} gives.
         *
         * @param options its timeout is the lease of a silent client; off loopback it must have a token
         * @throws IllegalArgumentException if that is not an address, or the token file is unfit
         */
        public Builder listen(String address, FabricOptions options) {
            LinkSettings links = LinkSettings.of(
                    options.tokenFile(), options.provider(), options.device(), options.address(), options.timeout());
            port = new Settings.Port(Address.parse(address), links);
            return this;
        }

        /**
         * Has it serve {@code /metrics}, {@code /livez} and {@code /readyz} at {@code HOST:PORT}, to anyone who can reach
         * that. By default nothing listens. Port 0 takes a free one, which {@link Worker#httpAddress} gives.
         *
         * @throws IllegalArgumentException if that is not an address
         */
        public Builder http(String address) {
            http = HttpSettings.at(address);
            return this;
        }

        /**
         * Starts a worker, as {@link Worker#start} does.
         *
         * @throws IllegalArgumentException if a setting is out of its range, or it would listen off loopback with no token
         */
        public Worker start(Path directory) throws IOException {
            return new Worker(
                    Supervisor.start(directory, new Settings(threads, retainBytes, backlogBytes, sync, port, http)));
        }
    }

    /** {@return where it listens, as {@code HOST:PORT}, if it does} */
    public Optional<String> address() {
        return supervisor.address();
    }

    /** {@return where it serves its metrics and probes, as {@code HOST:PORT}, if it does} */
    public Optional<String> httpAddress() {
        return supervisor.httpAddress();
    }

    /**
     * Tells when the worker has stopped. It stops by itself if its directory is removed, moved or replaced, or if one of
     * its threads dies.
     *
     * @return a future that completes normally after a clean {@link #close}, and otherwise with the cause
     */
    public CompletableFuture<Void> onExit() {
        return supervisor.onExit();
    }

    /**
     * Finishes the requests under way, forces its targets to disk, and frees the directory. The rest stay queued.
     *
     * @throws java.io.UncheckedIOException if the disk did not take a target, which is then held
     */
    @Override
    public void close() {
        supervisor.close();
    }
}
