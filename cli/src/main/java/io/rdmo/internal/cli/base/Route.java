package io.rdmo.internal.cli.base;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalBackend;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.remote.RemoteBackend;
import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** How a command gets to the targets: through {@code --dir} or {@code --worker}. */
public sealed interface Route {
    /** False only for a directory where rdmo has not been used. */
    boolean isInUse() throws IOException;

    /** Opens a backend that can write, creating the directory if need be. */
    Backend backend() throws IOException;

    /** Opens a read-only backend, which needs no write permission. The directory must be in use. */
    Backend observe() throws IOException;

    /** Opens a client of the public API, creating the directory if need be. */
    Rdmo client();

    record Local(Path directory) implements Route {
        public Local {
            if (directory.toString().isEmpty()) {
                throw new IllegalArgumentException("--dir is empty: name a directory, or leave the option out");
            }
            if (Files.exists(directory) && !Files.isDirectory(directory)) {
                throw new IllegalArgumentException(directory + " is not a directory");
            }
        }

        @Override
        public boolean isInUse() throws IOException {
            if (Files.exists(directory) && !Files.isExecutable(directory)) {
                throw new IOException(directory + ": Permission denied");
            }
            return Directory.exists(directory);
        }

        @Override
        public Backend backend() throws IOException {
            Sudo.actAsOwnerOf(directory);
            return new LocalBackend(Directory.open(directory));
        }

        @Override
        public Backend observe() throws IOException {
            return new LocalBackend(Directory.observe(directory));
        }

        @Override
        public Rdmo client() {
            Sudo.actAsOwnerOf(directory);
            return Rdmo.open(directory);
        }

        @Override
        public String toString() {
            return directory.toString();
        }
    }

    /** A route to a listening worker. The timeout in the options is how long to try to reach the worker. */
    record Remote(Address worker, FabricOptions options) implements Route {
        /** A link must first load libfabric, which could use up a short {@code --timeout}. */
        private static final Duration LEAST_FOR_A_LINK = Duration.ofSeconds(10);

        public Remote {
            if (worker.port() == 0) {
                throw new IllegalArgumentException("no worker is at port 0: give the port in its \"ready\" line");
            }
        }

        @Override
        public boolean isInUse() {
            return true;
        }

        @Override
        public RemoteBackend backend() throws IOException {
            return new RemoteBackend(worker, NetworkOptions.settings(options));
        }

        @Override
        public Backend observe() throws IOException {
            return backend();
        }

        @Override
        public Rdmo client() {
            return Rdmo.connect(worker.toString(), forLinks());
        }

        public LinkSettings linkSettings() {
            return NetworkOptions.settings(forLinks());
        }

        private FabricOptions forLinks() {
            return options.timeout().compareTo(LEAST_FOR_A_LINK) < 0 ? options.withTimeout(LEAST_FOR_A_LINK) : options;
        }

        @Override
        public String toString() {
            return "the worker at " + worker;
        }
    }
}
