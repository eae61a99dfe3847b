package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiscoveryTest {
    private static final AdapterOptions LOOPBACK = AdapterOptions.at(InetAddress.ofLiteral("127.0.0.1"));

    @BeforeEach
    void load() {
        Needs.libfabric();
    }

    @Test
    void onlySoundProvidersAreListed() throws IOException {
        assertThat(Provider.present())
                .contains(new Provider("tcp;ofi_rxm", "lo", LOOPBACK.address()))
                .doesNotHaveDuplicates()
                .allSatisfy(provider -> assertThat(provider.name()).matches("(verbs|tcp)(;ofi_rxm)?|efa"));
        assertThat(Libfabric.load().version()).matches("\\d+\\.\\d+");
    }

    @Test
    void anAdapterOpensOnTheDeviceAskedFor() throws IOException {
        try (Adapter adapter = Adapter.open(LOOPBACK.withProvider(LOOPBACK.provider(), "lo"), new Node())) {
            assertThat(adapter.provider()).hasToString("tcp;ofi_rxm on lo at 127.0.0.1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "udp", "udp;ofi_rxd", "sockets", "verbs;ofi_rxd", ""})
    void anUnsoundProviderIsRefusedEvenByName(String name) {
        assertThatThrownBy(() -> Adapter.open(LOOPBACK.withProvider(name, null), new Node()))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("use verbs, efa or tcp");
    }

    @Test
    void anAbsentDeviceIsReportedWithWhatIsPresent() {
        assertThatThrownBy(() -> Adapter.open(LOOPBACK.withProvider(LOOPBACK.provider(), "absent0"), new Node()))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll("on absent0 at 127.0.0.1", "tcp;ofi_rxm on lo");
    }

    @Test
    void itListensOnTheAddressAskedForAndNoOther() throws IOException {
        InetAddress asked = InetAddress.ofLiteral("127.0.0.2");
        try (Adapter adapter = Adapter.open(AdapterOptions.at(asked), new Node())) {
            assertThat(Arrays.copyOfRange(adapter.address(), 4, 8)).isEqualTo(asked.getAddress());
            int port = Short.toUnsignedInt(ByteBuffer.wrap(adapter.address()).getShort(2));
            // A listener on the wildcard would make this fail.
            new ServerSocket(port, 1, InetAddress.ofLiteral("127.0.0.3")).close();
        }
    }

    @Test
    void aPortInUseIsReportedInLibfabricsWords() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, LOOPBACK.address())) {
            ProviderInfo providerInfo = new Discovery(Libfabric.load()).choose(LOOPBACK);
            Network.onPort(taken.getLocalPort()).accept(providerInfo);

            assertThatThrownBy(() -> new Adapter(providerInfo, LOOPBACK, new SpanCache(0, 0), new Node()))
                    .isInstanceOf(FabricException.class)
                    .hasMessageContainingAll("127.0.0.1", "Address already in use");
        }
    }

    @Test
    void theWildcardAndEmptyPoolsAreRefused() {
        assertThatThrownBy(() -> AdapterOptions.at(InetAddress.ofLiteral("0.0.0.0")))
                .hasMessageContaining("wildcard");
        assertThatThrownBy(() -> LOOPBACK.withBuffers(1024, 0, 1)).hasMessageContaining("receiveBuffers is 0");
    }
}
