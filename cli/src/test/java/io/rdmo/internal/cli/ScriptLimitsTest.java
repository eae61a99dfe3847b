package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ScriptLimitsTest extends CommandTest {
    private static final int LARGEST = 8 << 20;

    @BeforeEach
    void createRegions() {
        createLog("9m");
    }

    private static String payload(String encoding, int length) {
        String text = "é".repeat(length / 2) + "a".repeat(length % 2);
        String encoded = switch (encoding) {
            case "hex" -> HexFormat.of().formatHex(text.getBytes(UTF_8));
            case "base64" -> Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
            default -> text;
        };
        return "\"" + encoding + "\":\"" + encoded + "\"";
    }

    private static String scatter(int entries, String payload) {
        String entry = "{\"region\":\"log\",\"offset\":0," + payload + "}";
        return "{\"op\":\"scatter\",\"entries\":[" + String.join(",", Collections.nCopies(entries, entry)) + "]}\n";
    }

    private String refusal(String script) {
        return piped(script, "send", "--no-wait").expect(Exit.BAD_INPUT).err();
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "hex", "base64"})
    void theLargestPayloadFitsBetweenOtherLinesAndOneByteMoreDoesNot(String encoding) throws IOException {
        startWorker();

        piped(append("<") + appendWith(payload(encoding, LARGEST)) + append(">"), "send")
                .expect(Exit.DONE);

        assertThat(done("read", "log", "--length", "3")).isEqualTo("<é");
        assertThat(done("read", "log", "--offset", Integer.toString(LARGEST - 1), "--length", "4"))
                .isEqualTo("é>\0");
        assertThat(refusal(appendWith(payload(encoding, LARGEST + 1)))).contains("field " + encoding + ": TOO_LARGE");
    }

    @Test
    void theLargestScatterFitsAndOneEntryOrByteMoreDoesNot() throws IOException {
        startWorker();

        piped(append("a") + scatter(65_536, payload("text", 128)), "send").expect(Exit.DONE);

        assertThat(log()).isEqualTo("é".repeat(64));
        assertThat(refusal(scatter(65_537, payload("text", 1)))).contains("field entries[65536]", "TOO_LARGE");
        assertThat(refusal(scatter(3, payload("text", LARGEST / 3 + 1)))).contains("field entries[2]", "TOO_LARGE");
    }

    @Test
    void emptyRequestsAreApplied() throws IOException {
        startWorker();

        assertThat(piped(append("") + scatter(0, "") + scatter(1, "\"hex\":\"\""), "send")
                        .expect(Exit.DONE)
                        .out())
                .contains("3 requests", "all applied");
    }

    @Test
    void nestingHasALimit() {
        String deepest = "[".repeat(15) + "]".repeat(15);

        piped("{\"op\":\"flush\",\"status\":" + deepest + "}", "send", "--no-wait")
                .expect(Exit.DONE);
        assertThat(refusal("{\"op\":\"flush\",\"status\":[" + deepest + "]}"))
                .contains("line 1, field status: it is nested deeper than the limit of 16");
    }

    @Test
    void namesAndNumbersHaveALimit() {
        assertThat(refusal("{\"" + "a".repeat(100_000) + "\":1}")).contains("line 1: ", "too long");
        assertThat(refusal(appendWith("\"base\":" + "1".repeat(100_000)))).contains("line 1, field base", "too long");
    }

    @Test
    void aLineHasALimit() {
        String flush = "{\"op\":\"flush\"}";
        String longest = " ".repeat((64 << 20) - flush.length()) + flush;

        piped(longest, "send", "--no-wait").expect(Exit.DONE);
        assertThat(refusal(" " + longest)).contains("line 1: the line is longer than the limit of 64 Mi characters");
    }
}
