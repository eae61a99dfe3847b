package io.rdmo.internal.cli.base;

import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.store.Names;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that reach a worker over the network. A listening worker takes all but {@code --worker}. */
public final class NetworkOptions {
    private static final Duration USUAL_REACH = Duration.ofSeconds(5);

    /** A JVM that has just started spends much of this time on its first handshake. */
    private static final Duration SHORTEST_REACH = Duration.ofSeconds(1);

    private static final Duration LONGEST_REACH = Duration.ofDays(1);

    @Option(
            names = "--worker",
            paramLabel = "HOST:PORT",
            scope = ScopeType.INHERIT,
            description = "In place of --dir: where a worker listens.")
    @Nullable
    public String worker;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The secret that both sides share. It turns TLS on. Off loopback there must be one.")
    @Nullable
    public Path tokenFile;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "This side's certificate and chain, in PEM. Default: a worker makes its own.")
    @Nullable
    Path tlsCertificate;

    @Option(
            names = "--tls-key",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The private key of --tls-cert, in PEM.")
    @Nullable
    Path tlsKey;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "Demands of the other side a certificate from these authorities, in PEM.")
    @Nullable
    Path tlsCa;

    @Option(
            names = "--provider",
            paramLabel = "NAME",
            scope = ScopeType.INHERIT,
            description = "Uses libfabric, unencrypted: auto, verbs, efa or tcp. Default: the socket.")
    @Nullable
    public String provider;

    @Option(
            names = "--device",
            paramLabel = "NAME",
            scope = ScopeType.INHERIT,
            description = "The RDMA device or the interface, such as mlx5_0.")
    @Nullable
    String device;

    @Option(
            names = "--fabric-address",
            paramLabel = "IP",
            scope = ScopeType.INHERIT,
            description = "This host's address for the data path. Default: that of the control connection.")
    @Nullable
    String address;

    /** Refuses every fabric option, because the option named {@code missing}, which they depend on, was not given. */
    public void requireNone(String missing) {
        requireNoCredentials(missing);
        requireNoFabric(missing);
    }

    public void requireNoCredentials(String missing) {
        refuse("--token-file", tokenFile, missing);
        refuse("--tls-cert", tlsCertificate, missing);
        refuse("--tls-key", tlsKey, missing);
        refuse("--tls-ca", tlsCa, missing);
    }

    public void requireNoFabric(String missing) {
        refuse("--provider", provider, missing);
        refuse("--device", device, missing);
        refuse("--fabric-address", address, missing);
    }

    public static void refuse(String option, @Nullable Object value, String missing) {
        if (value != null) {
            throw new IllegalArgumentException(option + " has no effect without " + missing);
        }
    }

    /** Returns a route that tries to reach the worker for as long as the command's {@code --timeout}, if given. */
    public Route.Remote route(String to, @Nullable Duration timeout) {
        Duration reach = timeout == null ? USUAL_REACH : timeout;
        long nanos = Math.clamp(reach.toNanos(), SHORTEST_REACH.toNanos(), LONGEST_REACH.toNanos());
        return new Route.Remote(Address.parse(to), fabric().withTimeout(Duration.ofNanos(nanos)));
    }

    public FabricOptions fabric() {
        FabricOptions options = FabricOptions.defaults();
        options = tokenFile == null ? options : options.withTokenFile(regular("--token-file", tokenFile));
        if (tlsCertificate != null && tlsKey != null) {
            options = options.withTlsCertificate(regular("--tls-cert", tlsCertificate), regular("--tls-key", tlsKey));
        } else {
            refuse("--tls-cert", tlsCertificate, "--tls-key");
            refuse("--tls-key", tlsKey, "--tls-cert");
        }
        options = tlsCa == null ? options : options.withTlsCa(regular("--tls-ca", tlsCa));
        options = provider == null ? options : options.withProvider(provider);
        options = device == null ? options : options.withDevice(device);
        return address == null ? options : options.withAddress(literal(address));
    }

    /** Requires a regular file, because a command may read the file twice, and a pipe can be read only once. */
    public static Path regular(String option, Path file) {
        if (file.toString().isEmpty()) {
            throw new IllegalArgumentException(option + " is empty: name a file, or leave the option out");
        } else if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new IllegalArgumentException(option + " " + file + " is not a regular file");
        }
        return file;
    }

    private static InetAddress literal(String text) {
        try {
            return InetAddress.ofLiteral(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "--fabric-address " + Names.quote(text) + " is not an IP address, such as 10.0.0.5", e);
        }
    }

    public static LinkSettings settings(FabricOptions options) {
        return LinkSettings.of(
                Credentials.read(options.tokenFile(), options.tlsCertificate(), options.tlsKey(), options.tlsCa()),
                options.provider(),
                options.device(),
                options.address(),
                options.timeout());
    }
}
