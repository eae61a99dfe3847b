package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:7300, 127.0.0.1, 7300",
        "dpu-1.example:65535, dpu-1.example, 65535",
        "[::1]:0, ::1, 0",
        "[fe80::1%eth0]:1, fe80::1%eth0, 1"
    })
    void anAddressIsPrintedAsItWasWritten(String text, String host, int port) {
        assertThat(Address.parse(text)).isEqualTo(new Address(host, port)).hasToString(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "host", ":1", "host:", "host:65536", "host:-1", "::1:80", "[]:1", "a b:1", "tcp://a:1"})
    void anythingElseIsRefusedWithTheForm(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Address.parse(text))
                .withMessageContaining("write HOST:PORT");
    }

    @Test
    void theErrorQuotesALittleAndNoControlCharacter() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Address.parse("\033" + "x".repeat(1000)))
                .withMessageStartingWith("\"?" + "x".repeat(79) + "\" is not");
    }
}
