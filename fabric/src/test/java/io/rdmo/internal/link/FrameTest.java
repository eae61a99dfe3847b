package io.rdmo.internal.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.memory.Layouts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameTest {
    private static final byte[] GOLDEN =
            HexFormat.of().parseHex("08000000" + "07000000" + "0102030405060708" + "2a00000000000000");

    private final ByteQueue stream = new ByteQueue();
    private final Frame frame = new Frame(stream);

    @Test
    void aFrameHasTheseBytes() {
        int place = Frame.begin(stream, 7, 0x0807060504030201L, Long.BYTES);
        stream.bytes().set(Layouts.I64, place, 42);
        assertThat(stream.bytes().asSlice(stream.start(), stream.size()).toArray(JAVA_BYTE))
                .isEqualTo(GOLDEN);
    }

    @Test
    void aFrameAppearsWithItsLastByte() throws IOException {
        for (int i = 0; i < GOLDEN.length; i++) {
            assertThat(frame.next()).isFalse();
            stream.add(MemorySegment.ofArray(GOLDEN), i, 1);
        }
        assertThat(frame.next()).isTrue();
        assertThat(frame.type()).isEqualTo(7);
        assertThat(frame.channel()).isEqualTo(0x0807060504030201L);
        assertThat(frame.number(0)).isEqualTo(42);
        assertThat(frame.message().number()).isEqualTo(42);
        assertThat(frame.next()).isFalse();
    }

    @Test
    void aNumberIsNeverReadFromTheNextFrame() throws IOException {
        Frame.begin(stream, 1, 0, Long.BYTES - 1);
        Frame.begin(stream, 2, 0, 0);
        assertThat(frame.next()).isTrue();
        assertThatThrownBy(() -> frame.number(0)).hasMessageContaining("cut short");
        assertThat(frame.next()).isTrue();
        assertThat(frame.length()).isZero();
        assertThat(frame.unexpected()).hasMessageContaining("type 2");
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Integer.MAX_VALUE, Frame.MAX_BODY_BYTES + 1})
    void anOverlongFrameIsRefusedByItsHeader(int length) {
        Frame.begin(stream, 1, 0, 0);
        stream.bytes().set(Layouts.I32, 0, length);
        assertThatThrownBy(frame::next).hasMessageContaining(Integer.toUnsignedString(length) + " bytes");
    }
}
