package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageTest {
    private static Message received(Message sent) {
        return new Message(sent.toArray());
    }

    @Test
    void fieldsHaveTheseBytesAndAreReadBack() throws IOException {
        Message sent = new Message().put(-2).put(true).put("é").put(new byte[] {9});
        assertThat(HexFormat.of().formatHex(sent.toArray()))
                .isEqualTo("feffffffffffffff" + "0100000000000000" + "02000000c3a9" + "0100000009");
        Message message = received(sent.put(new byte[1000]));
        assertThat(message.number()).isEqualTo(-2);
        assertThat(message.flag()).isTrue();
        assertThat(message.text()).isEqualTo("é");
        assertThat(message.bytes()).containsExactly(9);
        assertThat(message.bytes()).hasSize(1000);
        assertThatThrownBy(message::number).hasMessageContaining("cut short");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "010000", "0200000000", "ffffff7f00", "ffffffff00"})
    void aLengthThatTheMessageDoesNotHoldIsRefused(String hex) {
        assertThatThrownBy(new Message(HexFormat.of().parseHex(hex))::bytes).isInstanceOf(ProtocolException.class);
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 2, 1L << 32})
    void aNumberOutOfItsBoundsIsRefused(long number) {
        assertThatThrownBy(received(new Message().put(number))::flag)
                .hasMessage("the peer sent " + number + " where 0 to 1 belongs");
    }

    @Test
    void textCannotSteerATerminalOrFillALog() throws IOException {
        String hostile = "a\033[2J\nb" + (char) 0x202e + (char) 0x2028 + (char) 0x9b;
        Message message = received(new Message().put(hostile).put("x".repeat(100_000)));
        assertThat(message.text()).isEqualTo("a?[2J?b???");
        assertThat(message.text()).hasSize(8192);
    }
}
