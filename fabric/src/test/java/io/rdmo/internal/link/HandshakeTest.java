package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
    private static final Challenge CHALLENGE = new Challenge("/d", "a b");

    private final FakeLocks locks = new FakeLocks();
    private final Handshake worker = new Handshake(Token.NONE);

    private static byte[] greeting(int oldest, int newest) {
        return ByteBuffer.wrap(new Handshake(Token.NONE).greeting())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort(8, (short) oldest)
                .putShort(10, (short) newest)
                .array();
    }

    private byte[] transcript(byte[] client) {
        byte[] challenge = CHALLENGE.toArray();
        return ByteBuffer.allocate(64 + challenge.length)
                .put(client)
                .put(worker.greeting())
                .put(challenge)
                .array();
    }

    private static long derive(String role, byte[] transcript) {
        return ByteBuffer.wrap(Token.NONE.prove(role, transcript))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }

    @Test
    void aGreetingHasTheseBytesAndSixteenFreshOnes(@TempDir Path directory) throws IOException {
        Token token = Token.read(Files.writeString(directory.resolve("token"), "0123456789abcdef"));
        assertThat(HexFormat.of().formatHex(new Handshake(token).greeting()))
                .matches("52444d4f4c494e4b" + "0200" + "0200" + "01000000" + ".{32}");
        assertThat(HexFormat.of().formatHex(worker.greeting()))
                .matches("52444d4f4c494e4b" + "0200" + "0200" + "00000000" + ".{32}");
        assertThat(worker.greeting()).isNotEqualTo(new Handshake(Token.NONE).greeting());
    }

    @Test
    void theProofsTheLockAndTheSecretComeFromAllThatWasSaidUnderTheirOwnRoles() throws IOException {
        byte[] client = greeting(2, 2);
        assertThat(HexFormat.of().formatHex(worker.greetedBy(client, CHALLENGE)))
                .isEqualTo("0d000000" + "02000000" + "2f64" + "03000000" + "612062");
        byte[] all = transcript(client);
        byte[] proof = Token.NONE.prove("client", all);
        assertThat(worker.accepts(proof, locks)).isFalse();

        locks.lock(locks.directory(), 1L << 61 | derive("lock", all) << 3 >>> 3);

        assertThat(worker.accepts(proof, locks)).isTrue();
        assertThat(worker.accepts(worker.verdict(true), locks)).isFalse();
        assertThat(worker.verdict(true)).isEqualTo(Token.NONE.prove("worker", all));
        assertThat(worker.verdict(false)).isEqualTo(new byte[32]);
        assertThat(worker.secret()).isEqualTo(derive("data", all));
    }

    @Test
    void aClientThatClaimsATokenIsNotSparedTheLock() throws IOException {
        byte[] client = greeting(2, 2);
        client[12] = 1;
        assertThat(worker.greetedBy(client, CHALLENGE)).isEmpty();
        byte[] greetings = Arrays.copyOf(transcript(client), 64);
        assertThat(worker.accepts(Token.NONE.prove("client", greetings), locks)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"2, 2", "1, 2", "2, 3", "0, 65535"})
    void aPeerThatAlsoKnowsThisVersionIsChallenged(int oldest, int newest) throws Denied {
        assertThat(worker.greetedBy(greeting(oldest, newest), CHALLENGE)).endsWith(CHALLENGE.toArray());
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1, version 1, that side",
        "3, 4, versions 3 to 4, this side",
        "2, 0, versions 2 to 0, that side",
        "65535, 65535, version 65535, this side"
    })
    void aPeerWithNoVersionInCommonIsDeniedByName(int oldest, int newest, String name, String older) {
        assertThatThrownBy(() -> worker.greetedBy(greeting(oldest, newest), CHALLENGE))
                .isInstanceOf(Denied.class)
                .hasMessage(
                        "it speaks " + name + " of the protocol, and this rdmo version 2: upgrade rdmo on " + older);
    }

    @Test
    void anotherProtocolIsDenied() {
        assertThatThrownBy(() -> worker.greetedBy(new byte[32], CHALLENGE))
                .hasMessageContaining("does not speak rdmo's");
    }
}
