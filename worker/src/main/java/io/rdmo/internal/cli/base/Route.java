package io.rdmo.internal.cli.base;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.remote.RemoteSite;
import io.rdmo.internal.site.LocalSite;
import io.rdmo.internal.site.Site;
import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** How a command gets to the targets: through {@code --dir} or {@code --worker}. */
public sealed interface Route {
    /** False only for a directory where rdmo has not been used. */
    boolean isInUse() throws IOException;

    /** Makes the directory if need be. */
    Site site() throws IOException;

    /** One for a command that only reads, in a directory that is in use. It needs no right to write. */
    Site observe() throws IOException;

    /** A client of the public API, which makes the directory if need be. */
    Rdmo client();

    record Near(Path directory) implements Route {
        public Near {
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
        public Site site() throws IOException {
            Sudo.actAsOwnerOf(directory);
            return new LocalSite(Directory.open(directory));
        }

        @Override
        public Site observe() throws IOException {
            return new LocalSite(Directory.observe(directory));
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

    /** The timeout of the options is how long it tries to reach the worker. */
    record Far(Address worker, FabricOptions options) implements Route {
        /** A link must first load libfabric, on which a short {@code --timeout} is not to be spent. */
        private static final Duration LEAST_FOR_A_LINK = Duration.ofSeconds(10);

        public Far {
            if (worker.port() == 0) {
                throw new IllegalArgumentException("no worker is at port 0: give the port in its \"ready\" line");
            }
        }

        @Override
        public boolean isInUse() {
            return true;
        }

        @Override
        public RemoteSite site() throws IOException {
            return new RemoteSite(worker, NetworkOptions.settings(options));
        }

        @Override
        public Site observe() throws IOException {
            return site();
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
