package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
    private static Greeting greeting(int oldest, int newest) {
        return new Greeting(ByteBuffer.wrap(Greeting.fresh(0).bytes())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort(8, (short) oldest)
                .putShort(10, (short) newest)
                .array());
    }

    private static long derive(String role, byte[] transcript) {
        return ByteBuffer.wrap(Token.NONE.prove(role, transcript))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }

    @Test
    void aGreetingHasTheseBytesAndSixteenFreshOnes() {
        int all = Greeting.HAS_TOKEN | Greeting.TLS_FOLLOWS | Greeting.NEEDS_CERTIFICATE;

        assertThat(HexFormat.of().formatHex(Greeting.fresh(all).bytes()))
                .matches("52444d4f4c494e4b" + "0300" + "0300" + "07000000" + ".{32}");
        assertThat(HexFormat.of().formatHex(Greeting.fresh(Greeting.HAS_TOKEN).bytes()))
                .matches("52444d4f4c494e4b" + "0300" + "0300" + "01000000" + ".{32}");
        assertThat(Greeting.fresh(0).bytes()).isNotEqualTo(Greeting.fresh(0).bytes());
    }

    @Test
    void aChallengeHasTheseBytes() {
        assertThat(HexFormat.of().formatHex(new Challenge("/d", "a b").toArray()))
                .isEqualTo("02000000" + "2f64" + "03000000" + "612062");
    }

    @Test
    void theProofsTheLockAndTheSecretComeFromAllThatWasSaidUnderTheirOwnRoles() {
        Greeting client = Greeting.fresh(0);
        Greeting worker = Greeting.fresh(0);
        byte[] binding = {1, 2, 3};
        byte[] all = ByteBuffer.allocate(67)
                .put(client.bytes())
                .put(worker.bytes())
                .put(binding)
                .array();
        Handshake handshake = new Handshake(client, worker);
        handshake.add(binding);

        assertThat(handshake.proof(Token.NONE)).isEqualTo(Token.NONE.prove("client", all));
        assertThat(handshake.verdict(Token.NONE)).isEqualTo(Token.NONE.prove("worker", all));
        assertThat(handshake.isProof(handshake.verdict(Token.NONE), Token.NONE)).isFalse();
        assertThat(handshake.isVerdict(handshake.proof(Token.NONE), Token.NONE)).isFalse();
        assertThat(handshake.lockNumber()).isEqualTo(1L << 61 | derive("lock", all) << 3 >>> 3);
        assertThat(handshake.secret(Token.NONE)).isEqualTo(derive("data", all));
    }

    @ParameterizedTest
    @CsvSource({"3, 3", "1, 3", "3, 4", "0, 65535"})
    void aPeerThatAlsoKnowsThisVersionPasses(int oldest, int newest) {
        assertThatNoException().isThrownBy(greeting(oldest, newest)::check);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1, version 1, that side",
        "2, 2, version 2, that side",
        "4, 5, versions 4 to 5, this side",
        "3, 0, versions 3 to 0, that side",
        "65535, 65535, version 65535, this side"
    })
    void aPeerWithNoVersionInCommonIsDeniedByName(int oldest, int newest, String name, String older) {
        assertThatThrownBy(greeting(oldest, newest)::check)
                .isInstanceOf(Denied.class)
                .hasMessage(
                        "it speaks " + name + " of the protocol, and this rdmo version 3: upgrade rdmo on " + older);
    }

    @Test
    void anotherProtocolIsDenied() {
        assertThatThrownBy(new Greeting(new byte[32])::check).hasMessageContaining("does not speak rdmo's");
    }
}
