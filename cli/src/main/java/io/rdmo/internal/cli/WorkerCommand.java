package io.rdmo.internal.cli;

import io.rdmo.FabricOptions;
import io.rdmo.internal.cli.base.Durations;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Sudo;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.respport.RespAddress;
import io.rdmo.internal.respport.RespSettings;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "worker",
        description = {
            "Serves every target in the directory until SIGTERM or SIGINT.",
            "It finds new targets and endpoints by itself, and logs a line with \"ready\" to standard error. A directory"
                    + " has one worker.",
            "Options also come from the environment, such as --retain from $RDMO_RETAIN."
        },
        footer = {"  rdmo worker --threads 2 --retain 8GiB", "  rdmo worker --listen 10.0.0.5:7300 --token-file token"})
final class WorkerCommand extends Subcommand {
    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "Spreads the targets over 1 to 64 threads. Each target has one. Default: 1.")
    int threads = Settings.DEFAULTS.threads();

    @Option(
            names = "--retain",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The applied history that each target keeps. The oldest goes first. Default: 1GiB.")
    long retainBytes = Settings.DEFAULTS.retainBytes();

    @Option(
            names = "--backlog",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "What each endpoint may have unapplied before its writer waits. Default: 256MiB.")
    long backlogBytes = Settings.DEFAULTS.backlogBytes();

    @Option(
            names = "--sync",
            description = "Forces each group to disk, so what a flush has answered survives power loss.")
    boolean sync;

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Takes remote clients there. Port 0 is any free one. Default: nowhere.")
    @Nullable
    String listen;

    @Option(
            names = "--resp",
            paramLabel = "HOST:PORT|unix:PATH",
            description = "Takes Redis clients there, in any language. Port 0 is any free one. Default: nowhere.")
    @Nullable
    String resp;

    @Option(
            names = "--lease",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "How long a remote client may be silent before another can take its place. Default: 10s.")
    @Nullable
    Duration lease;

    @Option(
            names = "--grants",
            paramLabel = "FILE",
            description = "Further tokens, a line each: NAME read|write|admin TARGET,...|* TOKEN-FILE. Default: none.")
    @Nullable
    Path grants;

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Serves /metrics, /livez and /readyz there, to anyone who can reach it. Default: nowhere.")
    @Nullable
    String http;

    @Override
    protected void check(NetworkOptions network) {
        if (network.worker != null) {
            throw new IllegalArgumentException("--worker is for clients: a worker takes --listen HOST:PORT");
        } else if (listen == null) {
            if (resp == null || !(RespAddress.parse(resp) instanceof RespAddress.Tcp)) {
                String missing = resp == null ? "--listen or --resp" : "--listen or --resp HOST:PORT";
                network.requireNoCredentials(missing);
                NetworkOptions.refuse("--grants", grants, missing);
            }
            network.requireNoFabric("--listen");
            NetworkOptions.refuse("--lease", lease, "--listen");
        }
    }

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        Logger log = LoggerFactory.getLogger("rdmo");
        Path directory = location.directory("worker");
        Settings.Port port = listen == null ? null : port(Address.parse(listen));
        HttpSettings monitor = http == null ? null : HttpSettings.at(http);
        if (monitor != null) {
            lookUp(monitor.address());
        }
        RespSettings served = resp == null ? null : resp(RespAddress.parse(resp), port);
        Sudo.actAsOwnerOf(directory);
        Supervisor supervisor = Supervisor.start(
                directory, new Settings(threads, retainBytes, backlogBytes, sync, port, monitor, served));
        try (OnSignal _ = OnSignal.stop(() -> stop(supervisor, log))) {
            log.info(
                    "ready: process {} serves {}{}{}{}",
                    ProcessHandle.current().pid(),
                    directory.toAbsolutePath(),
                    supervisor
                            .httpAddress()
                            .map(" and answers HTTP on "::concat)
                            .orElse(""),
                    supervisor
                            .respAddress()
                            .map(" and answers RESP on "::concat)
                            .orElse(""),
                    supervisor.address().map(" and listens on "::concat).orElse(""));
            return awaitStatus(supervisor);
        }
    }

    /** The supervisor checks the token too, but cannot name the option. */
    private Settings.Port port(Address address) throws IOException {
        FabricOptions options = root().network.fabric();
        LinkSettings links = NetworkOptions.settings(lease == null ? options : options.withTimeout(lease));
        requireTokenOffLoopback("--listen", address);
        return new Settings.Port(address, links, grantsFile());
    }

    private RespSettings resp(RespAddress address, Settings.@Nullable Port port) throws IOException {
        if (address instanceof RespAddress.Tcp(Address tcp)) {
            requireTokenOffLoopback("--resp", tcp);
        }
        LinkSettings links = port != null
                ? port.links()
                : NetworkOptions.settings(root().network.fabric());
        return new RespSettings(address, links.credentials(), grantsFile());
    }

    private void requireTokenOffLoopback(String option, Address address) throws IOException {
        if (!lookUp(address).allMatch(InetAddress::isLoopbackAddress) && root().network.tokenFile == null) {
            throw new IllegalArgumentException(
                    option + " " + address + " is off loopback, so it needs --token-file. Make"
                            + " one, and copy it to each client: (umask 077; head -c 32 /dev/urandom | base64 >token)");
        }
    }

    private @Nullable Path grantsFile() {
        return grants == null ? null : NetworkOptions.regular("--grants", grants);
    }

    private static Stream<InetAddress> lookUp(Address address) throws IOException {
        try {
            return Stream.of(InetAddress.getAllByName(address.host()));
        } catch (UnknownHostException e) {
            // Not bad usage, after which a service is not restarted: the name server may only be late.
            throw new IOException("cannot listen on " + address + ": no host has that name", e);
        }
    }

    private static int stop(Supervisor supervisor, Logger log) {
        supervisor.stop();
        log.info("stopped");
        return awaitStatus(supervisor);
    }

    private static int awaitStatus(Supervisor supervisor) {
        return supervisor.awaitStop().isEmpty() ? Exit.DONE : Exit.UNAVAILABLE;
    }
}
