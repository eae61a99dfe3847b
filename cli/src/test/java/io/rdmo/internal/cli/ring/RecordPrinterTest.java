package io.rdmo.internal.cli.ring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordPrinterTest {
    private static byte[] print(byte[] payload, boolean isScreen, boolean json) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        RecordPrinter printer = new RecordPrinter(
                new Terminal(InputStream.nullInputStream(), out, System.err, isScreen, Map.of()), json);
        printer.print(new RecordPrinter.RingRecord(8, "e", payload));
        assertThat(printer.flush()).isTrue();
        return out.toByteArray();
    }

    @Test
    void aPipeGetsEveryByteButThoseThatEndALine() throws IOException {
        byte[] line = print("a\tb\033\377\0\\\nc\r".getBytes(ISO_8859_1), false, false);

        assertThat(new String(line, ISO_8859_1)).isEqualTo("a\tb\033\377\0\\\\nc\\r\n");
    }

    @Test
    void aScreenGetsPrintableTextAsItIs() throws IOException {
        String text = "C:\\new \"é\" 日本 👩" + Character.toString(0x200D) + "🔧 " + Character.toString(0xFFFD);

        assertThat(new String(print(text.getBytes(UTF_8), true, false), UTF_8)).isEqualTo(text + "\n");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            090a0d,   \\t\\n\\r
            1b5b324a, \\x1b[2J
            007f,     \\x00\\x7f
            c29b,     \\xc2\\x9b
            e280ae,   \\xe2\\x80\\xae
            e280a8,   \\xe2\\x80\\xa8
            c0af,     \\xc0\\xaf
            eda080,   \\xed\\xa0\\x80
            f4908080, \\xf4\\x90\\x80\\x80
            e282c3a9, \\xe2\\x82é
            61f09f98, a\\xf0\\x9f\\x98
            """)
    void aScreenGetsAllElseEscaped(String hex, String shown) throws IOException {
        assertThat(new String(print(HexFormat.of().parseHex(hex), true, false), UTF_8))
                .isEqualTo(shown + "\n");
    }

    @Test
    void jsonKeepsEachCharacterOfALongRecordWhole() throws IOException {
        String text = "a😀".repeat(50_000);

        assertThat(new String(print(text.getBytes(UTF_8), false, true), UTF_8))
                .isEqualTo("{\"position\":8,\"endpoint\":\"e\",\"text\":\"" + text + "\"}\n");
    }

    @Test
    void jsonGivesBackAnyBytesAndIsTextExactlyWhenTheyAreUtf8() throws IOException {
        Random random = new Random(4);
        JsonFactory factory = new JsonFactory();
        for (int round = 0; round < 2000; round++) {
            int[] characters =
                    random.ints(3, 3, 21).map(bits -> random.nextInt(1 << bits)).toArray();
            byte[] payload = new String(characters, 0, characters.length).getBytes(UTF_8);
            if (random.nextBoolean()) {
                payload[random.nextInt(payload.length)] = (byte) random.nextInt();
            }
            boolean isText = Arrays.equals(payload, new String(payload, UTF_8).getBytes(UTF_8));
            String line = new String(print(payload, true, true), UTF_8);

            assertThat(line).matches("[^\\p{Cc}\\p{Zl}\\p{Zp}]*\n");
            try (JsonParser parser = factory.createParser(line)) {
                for (int token = 0; token < 7; token++) {
                    parser.nextToken();
                }
                assertThat(parser.currentName()).as(line).isEqualTo(isText ? "text" : "base64");
                assertThat(
                                isText
                                        ? parser.getText().getBytes(UTF_8)
                                        : Base64.getDecoder().decode(parser.getText()))
                        .as(line)
                        .isEqualTo(payload);
            }
        }
    }
}
