package io.rdmo;

import io.rdmo.internal.store.Names;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a client or a worker uses the network. Immutable: each {@code with} method returns a copy. */
public final class FabricOptions {
    private static final List<String> PROVIDERS =
            List.of("auto", "verbs", "efa", "tcp", "verbs;ofi_rxm", "tcp;ofi_rxm");
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofDays(1);

    private record TlsFiles(
            @Nullable Path certificate,
            @Nullable Path key,
            @Nullable Path ca) {}

    private final @Nullable Path tokenFile;
    private final TlsFiles tls;
    private final @Nullable String provider;
    private final @Nullable String device;
    private final @Nullable InetAddress address;
    private final Duration timeout;

    private FabricOptions(
            @Nullable Path tokenFile,
            TlsFiles tls,
            @Nullable String provider,
            @Nullable String device,
            @Nullable InetAddress address,
            Duration timeout) {
        this.tokenFile = tokenFile;
        this.tls = tls;
        this.provider = provider;
        this.device = device;
        this.address = address;
        this.timeout = timeout;
    }

    /** {@return options with no token, a socket as the only carrier, and a timeout of 10 seconds} */
    public static FabricOptions defaults() {
        return new FabricOptions(null, new TlsFiles(null, null, null), null, null, null, Duration.ofSeconds(10));
    }

    /**
     * Sets the file that holds the secret both sides share: 16 to 4,096 bytes. Required except on loopback. With a token
     * the socket is always TLS 1.3. The file is read again when it changes, as are the TLS files.
     */
    public FabricOptions withTokenFile(Path file) {
        return new FabricOptions(Objects.requireNonNull(file), tls, provider, device, address, timeout);
    }

    /**
     * Sets the certificate that this side shows. By default a worker makes its own, and a client shows none.
     *
     * @param certificate a PEM file of up to 1 MiB, with the certificate and up to seven of its issuers'
     * @param key a PEM file with the unencrypted RSA, EC or EdDSA key. For a key in PKCS#1 or SEC1 form rather than
     *     PKCS#8, a client needs {@code org.bouncycastle:bcpkix-jdk18on}, which a worker has anyway
     */
    public FabricOptions withTlsCertificate(Path certificate, Path key) {
        TlsFiles files = new TlsFiles(Objects.requireNonNull(certificate), Objects.requireNonNull(key), tls.ca);
        return new FabricOptions(tokenFile, files, provider, device, address, timeout);
    }

    /**
     * Demands of the other side, as well as the token, a certificate from one of the authorities in a PEM file. A
     * worker's certificate must also name the host in the address that the client was given.
     */
    public FabricOptions withTlsCa(Path file) {
        TlsFiles files = new TlsFiles(tls.certificate, tls.key, Objects.requireNonNull(file));
        return new FabricOptions(tokenFile, files, provider, device, address, timeout);
    }

    /**
     * Has libfabric carry the data, which is then not encrypted, and chooses its provider.
     *
     * @throws IllegalArgumentException unless the name is {@code auto}, for the best that both sides have, {@code verbs},
     *     {@code efa}, {@code tcp}, {@code verbs;ofi_rxm} or {@code tcp;ofi_rxm}
     */
    public FabricOptions withProvider(String name) {
        if (!PROVIDERS.contains(name)) {
            throw new IllegalArgumentException("the provider " + Names.quote(name) + " is not supported: use one of "
                    + String.join(", ", PROVIDERS));
        }
        return new FabricOptions(tokenFile, tls, name, device, address, timeout);
    }

    /** Chooses the RDMA device or the network interface, such as {@code mlx5_0} or {@code eth1}. */
    public FabricOptions withDevice(String name) {
        return new FabricOptions(tokenFile, tls, provider, Objects.requireNonNull(name), address, timeout);
    }

    /**
     * Chooses this host's address for the data path. The default is the control connection's local address.
     *
     * @throws IllegalArgumentException if the address is the wildcard, which no peer could reach
     */
    public FabricOptions withAddress(InetAddress own) {
        if (own.isAnyLocalAddress()) {
            throw new IllegalArgumentException("the data path needs the address of one interface, not the wildcard");
        }
        return new FabricOptions(tokenFile, tls, provider, device, own, timeout);
    }

    /**
     * Sets how long the other side may be silent. A client's calls try to reach the worker for that long. For a worker,
     * the timeout is the lease: a remote writer or host that has been silent for longer can be replaced.
     *
     * @throws IllegalArgumentException unless the limit is from 100 ms to a day
     */
    public FabricOptions withTimeout(Duration limit) {
        if (limit.compareTo(SHORTEST) < 0 || limit.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("a lease or a timeout of the fabric must be from 100ms to 24h");
        }
        return new FabricOptions(tokenFile, tls, provider, device, address, limit);
    }

    /** {@return the token's file, if one is set} */
    public Optional<Path> tokenFile() {
        return Optional.ofNullable(tokenFile);
    }

    /** {@return the file of this side's certificate, if one is set} */
    public Optional<Path> tlsCertificate() {
        return Optional.ofNullable(tls.certificate);
    }

    /** {@return the file of the certificate's private key, if one is set} */
    public Optional<Path> tlsKey() {
        return Optional.ofNullable(tls.key);
    }

    /** {@return the file of the authorities that must vouch for the other side, if one is set} */
    public Optional<Path> tlsCa() {
        return Optional.ofNullable(tls.ca);
    }

    /** {@return the provider, if one is chosen} */
    public Optional<String> provider() {
        return Optional.ofNullable(provider);
    }

    /** {@return the device, if one is chosen} */
    public Optional<String> device() {
        return Optional.ofNullable(device);
    }

    /** {@return the address of the data path, if one is chosen} */
    public Optional<InetAddress> address() {
        return Optional.ofNullable(address);
    }

    /** {@return how long the other side may be silent} */
    public Duration timeout() {
        return timeout;
    }
}
