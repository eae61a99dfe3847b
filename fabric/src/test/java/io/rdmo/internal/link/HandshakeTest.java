package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
    private final Handshake worker = new Handshake(Token.NONE);

    private static byte[] greeting(int oldest, int newest) {
        return ByteBuffer.wrap(new Handshake(Token.NONE).greeting())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort(8, (short) oldest)
                .putShort(10, (short) newest)
                .array();
    }

    private byte[] transcript(byte[] client) {
        return ByteBuffer.allocate(64).put(client).put(worker.greeting()).array();
    }

    @Test
    void aGreetingHasTheseBytesAndSixteenFreshOnes(@TempDir Path directory) throws IOException {
        Token token = Token.read(Files.writeString(directory.resolve("token"), "0123456789abcdef"));
        assertThat(HexFormat.of().formatHex(new Handshake(token).greeting()))
                .matches("52444d4f4c494e4b" + "0100" + "0100" + "01000000" + ".{32}");
        assertThat(HexFormat.of().formatHex(worker.greeting()))
                .matches("52444d4f4c494e4b" + "0100" + "0100" + "00000000" + ".{32}");
        assertThat(worker.greeting()).isNotEqualTo(new Handshake(Token.NONE).greeting());
    }

    @Test
    void theProofsAndTheSecretComeFromBothGreetingsUnderTheirOwnRoles() throws Denied {
        byte[] client = greeting(1, 1);
        worker.greetedBy(client);
        byte[] both = transcript(client);
        assertThat(worker.accepts(Token.NONE.prove("client", both))).isTrue();
        assertThat(worker.accepts(worker.verdict(true))).isFalse();
        assertThat(worker.verdict(true)).isEqualTo(Token.NONE.prove("worker", both));
        assertThat(worker.verdict(false)).isEqualTo(new byte[32]);
        assertThat(worker.secret())
                .isEqualTo(ByteBuffer.wrap(Token.NONE.prove("data", both))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getLong());
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "0, 1", "1, 2", "0, 65535"})
    void aPeerThatAlsoKnowsThisVersionIsAccepted(int oldest, int newest) throws Denied {
        byte[] client = greeting(oldest, newest);
        worker.greetedBy(client);
        assertThat(worker.accepts(Token.NONE.prove("client", transcript(client))))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "2, 3", "2, 0", "65535, 65535"})
    void aPeerWithNoVersionInCommonIsDeniedWithBothRanges(int oldest, int newest) {
        assertThatThrownBy(() -> worker.greetedBy(greeting(oldest, newest)))
                .isInstanceOf(Denied.class)
                .hasMessageContainingAll("versions " + oldest + " to " + newest, "this rdmo 1 to 1");
    }

    @Test
    void anotherProtocolIsDenied() {
        assertThatThrownBy(() -> worker.greetedBy(new byte[32])).hasMessageContaining("does not speak rdmo's");
    }
}
