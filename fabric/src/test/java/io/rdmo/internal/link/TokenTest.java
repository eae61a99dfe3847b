package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokenTest {
    @TempDir
    Path directory;

    private Token read(String text) throws IOException {
        return Token.read(Files.writeString(directory.resolve("token"), text));
    }

    private static String proof(Token token) {
        return HexFormat.of().formatHex(token.prove("client", new byte[] {1, 2, 3}));
    }

    @Test
    void aProofIsTheHmacOfTheRoleAndTheTranscriptWhateverSpaceSurroundsTheToken() throws IOException {
        assertThat(proof(read(" 0123456789abcdef\r\n")))
                .isEqualTo("101d747fd6183cafa1de535125caa2a6659816d8a011ceee73f44d1ab8d83a37");
        assertThat(proof(Token.NONE)).isEqualTo("d9d41448603dd61a9c40df582ebbe2edb4e634854f61e1a635c0c52ced99ee87");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aTextIsTheSameTokenHoweverAnEditorSavesIt(Charset charset) throws IOException {
        String proof = proof(read("0123456789\nabc def"));

        for (String end : List.of("\n", "\r\n", "\r", " \n")) {
            byte[] saved = ("\uFEFF0123456789" + end + "abc def" + end + end).getBytes(charset);
            assertThat(proof(Token.read(Files.write(directory.resolve("saved"), saved))))
                    .isEqualTo(proof);
        }
        assertThat(proof(read("0123456789\nabcdef"))).isNotEqualTo(proof);
    }

    @Test
    void everyByteOfABinaryTokenCounts() throws IOException {
        assertThat(proof(read("\u00010123456789\r\nabcdef"))).isNotEqualTo(proof(read("\u00010123456789\nabcdef")));
    }

    @Test
    void onlyATokenFromAFileIsSecret() throws IOException {
        assertThat(read("x".repeat(4096)).isSecret()).isTrue();
        assertThat(Token.NONE.isSecret()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 15, 4097})
    void aTokenOfAnUnfitLengthIsRefusedAndNotShown(int length) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read("~".repeat(length) + "\n".repeat(20)))
                .withMessageContaining("16 to 4096 bytes")
                .withMessageNotContaining("~");
    }

    @Test
    void aFileThatCannotBeReadIsNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Token.read(directory.resolve("absent")))
                .withMessageContaining("cannot read the token file " + directory.resolve("absent"));
    }
}
