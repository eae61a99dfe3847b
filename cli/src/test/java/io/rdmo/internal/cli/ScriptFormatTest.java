package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.rdmo.internal.cli.base.Exit;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptFormatTest extends CommandTest {
    private static final String MARK = Character.toString(0xFEFF);

    /** Among its characters, U+010A has a line feed's byte in UTF-16. */
    private static final String CLEAN = append("éĊ😀")
            + appendWith("\"hex\":\"6a6b\"")
            + "{\"op\":\"scatter\",\"entries\":[{\"region\":\"log\",\"offset\":32,\"base64\":\"ZW5k\"}]}\n";

    @BeforeEach
    void createRegions() {
        createLog("64");
    }

    static Stream<Named<byte[]>> savedForms() {
        String windows = CLEAN.replace("\n", "\r\n");
        return Stream.of(
                named("clean", CLEAN.getBytes(UTF_8)),
                named("a byte-order mark", (MARK + CLEAN).getBytes(UTF_8)),
                named("a mark on each line", (MARK + CLEAN.replace("\n", "\n" + MARK)).getBytes(UTF_8)),
                named("CRLF", windows.getBytes(UTF_8)),
                named("CR", CLEAN.replace("\n", "\r").getBytes(UTF_8)),
                named("blank lines", ("\n" + CLEAN.replace("\n", " \n\t\n\n")).getBytes(UTF_8)),
                named("no final newline", CLEAN.strip().getBytes(UTF_8)),
                named(
                        "upper case",
                        CLEAN.replace("append", "APPEND")
                                .replace("6a6b", "6A6B")
                                .getBytes(UTF_8)),
                named("escapes", CLEAN.replace("😀", "\\ud83d\\ude00").getBytes(UTF_8)),
                named(
                        "op last",
                        CLEAN.replaceAll("\\{(\"op\":\"\\w+\"),(.*)}", "{$2,$1}")
                                .getBytes(UTF_8)),
                named(
                        "a recording",
                        CLEAN.replace("{\"op", "{\"endpoint\":\"x\",\"sequence\":7,\"status\":{\"a\":[null]},\"op")
                                .getBytes(UTF_8)),
                named("UTF-16LE with a mark", (MARK + windows).getBytes(UTF_16LE)),
                named("UTF-16BE with a mark", (MARK + windows).getBytes(UTF_16BE)),
                named("UTF-16LE", windows.getBytes(UTF_16LE)),
                named("UTF-16BE", windows.getBytes(UTF_16BE)));
    }

    @ParameterizedTest
    @MethodSource("savedForms")
    void aScriptAsPeopleSaveItGivesTheSameResultFromAFileAndByteByByte(byte[] script) throws IOException {
        startWorker();
        InputStream trickle = new ByteArrayInputStream(script) {
            @Override
            public synchronized int read(byte[] into, int start, int length) {
                return super.read(into, start, 1);
            }
        };

        done("send", file(script));
        assertThat(log()).isEqualTo("éĊ😀jkend");
        run(trickle, false, environment(), "send").expect(Exit.DONE);
        assertThat(log()).isEqualTo("éĊ😀jkéĊ😀jkend");
    }

    static Stream<Arguments> storedCheckpoints() {
        String line = append("éĊ😀");
        String spaced = "\n " + line + "\t\n" + line;
        return Stream.of(
                arguments(line.repeat(2), UTF_8, 2066096),
                arguments((MARK + line).repeat(2).replace("\n", "\r\n"), UTF_8, 2066096),
                arguments(MARK + line.repeat(2).strip(), UTF_16LE, 2066096),
                arguments(spaced.replace("\n", "\r"), UTF_8, 4052549),
                arguments(spaced, UTF_16LE, 4052549),
                arguments(spaced, UTF_16BE, 4052549));
    }

    /** Endpoints keep these numbers on disk, so a change would stop {@code --resume} after an upgrade. */
    @ParameterizedTest
    @MethodSource("storedCheckpoints")
    void aScriptsCheckpointNeverChanges(String text, Charset encoding, long checkpoint) throws IOException {
        String script = file(text.getBytes(encoding));

        done("send", script, "--endpoint", "e", "--no-wait");

        assertThat(done("status", "--json")).contains("\"checkpoint\":" + checkpoint + ",");
        assertThat(done("send", script, "--endpoint", "e", "--no-wait", "--resume"))
                .startsWith("0 requests");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0a", "0a00", "000a", "fffe", "feff", "efbbbf"})
    void aScriptOfOnlyAMarkOrALineEndIsEmpty(String hex) throws IOException {
        assertThat(done("send", file(HexFormat.of().parseHex(hex)), "--no-wait"))
                .startsWith("0 requests");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                          | , field op: it is missing
            {"op":"pull"}                               | , field op: unknown op "pull"
            {"op":7}                                    | , field op: expected a string, found 7
            {"op":"flush","op":"flush"}                 | , field op: it is given twice
            {"op":"flush","status":1,"status":1}        | , field status: it is given twice
            {"op":"flush","text":"a"}                   | , field text: a flush has no such field
            {"op":"flush","\\u001b[2J":1}               | , field "\\u001b[2J": unknown field
            {"op":"flush","fence":"true"}               | , field fence: expected true or false
            {"op":"flush"} {"op":"flush"}               | : text follows the request
            {"op":"flush"},                             | : text follows the request
            [{"op":"flush"}]                            | : expected one JSON object a line
            {"op":"flush",                              | : the line ends before its JSON does
            {'op':'flush'}                              | : not valid JSON
            {"op":flush}                                | , field op: not valid JSON
            {"op":"append","region":"log","text":"a"}   | , field pointer: it is missing
            {"op":"append","pointer":8}                 | , field pointer: expected an object
            {"op":"append","pointer":{"region":"log"}}  | , field pointer.offset: it is missing
            {"op":"append","pointer":{"region":"lgo"}}  | , field pointer.region: UNKNOWN_REGION
            {"op":"append","region":"../x"}             | , field region: "../x" is not a valid region name
            {"op":"scatter"}                            | , field entries: it is missing
            {"op":"scatter","entries":{}}               | , field entries: expected an array
            {"op":"scatter","entries":[],"guard":{}}    | , field guard.region: it is missing
            {"op":"scatter","entries":[],"base":0}      | , field base: a scatter has no such field
            """)
    void aBadRequestNamesItsLineAndField(String line, String message) throws IOException {
        assertRefused((append("a") + "\r\n" + line + "\n").getBytes(UTF_8), "line 3" + message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "fence":true                             | : the payload is missing
            "text":"a","hex":"00"                    | , field hex: it is a second payload
            "text":null                              | , field text: expected a string, found null
            "text":"a\\ud83d"                        | , field text: character 2, "\\ud83d", is half of a surrogate
            "text":"\\ude00\\ud83d"                  | , field text: character 1
            "hex":"abc"                              | , field hex: it has an odd number of digits
            "hex":"0x00"                             | , field hex: character 2, "x", is not a hex digit
            "base64":"a-_b"                          | , field base64: character 2
            "base64":"YQ=a"                          | , field base64: its length or padding
            "text":"a","base":-1                     | , field base: expected a whole number
            "text":"a","base":1.0                    | , field base: expected a whole number
            "text":"a","base":"1"                    | , field base: expected a whole number
            "text":"a","base":9223372036854775808    | , field base: expected a whole number
            "text":"a","base":9223372036854775807    | , field base: slice rejected: OUT_OF_BOUNDS
            "text":"a","base":8,"capacity":57        | , field capacity: slice rejected: OUT_OF_BOUNDS
            "text":"a","entries":[]                  | , field entries: an append has no such field
            """)
    void aBadAppendNamesItsLineAndField(String fields, String message) throws IOException {
        assertRefused((append("a") + appendWith(fields)).getBytes(UTF_8), "line 2" + message);
    }

    @ParameterizedTest
    @CsvSource({"4, MISALIGNED", "64, OUT_OF_BOUNDS", "9223372036854775800, OUT_OF_BOUNDS"})
    void aPointerOutOfPlaceIsRejected(String offset, String status) throws IOException {
        assertRefused(
                append("a").replace(":0", ":" + offset).getBytes(UTF_8),
                "line 1, field pointer.offset: pointer rejected: " + status);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            7                                                        | : expected an object
            {"offset":0,"text":"a"}                                  | .region: it is missing
            {"region":"log","offset":0}                              | : the payload is missing
            {"region":"log","offset":63,"text":"ab"}                 | .offset: scatter rejected: OUT_OF_BOUNDS
            {"region":"log","offset":9223372036854775807,"text":"a"} | .offset: scatter rejected: OUT_OF_BOUNDS
            {"region":"log","offset":0,"text":"a","fence":true}      | .fence: unknown field
            """)
    void aBadEntryIsNamedByItsIndex(String entry, String message) throws IOException {
        String line =
                "{\"op\":\"scatter\",\"entries\":[{\"region\":\"log\",\"offset\":0,\"text\":\"a\"}," + entry + "]}";

        assertRefused(line.getBytes(UTF_8), "line 1, field entries[1]" + message);
    }

    @Test
    void bytesThatAreNotTextAreNeverReplaced() throws IOException {
        assertRefused(
                (append("a") + append("café")).getBytes(ISO_8859_1),
                "line 2, field text: the bytes are not valid UTF-8");
        assertRefused((append("a") + "Ã").getBytes(ISO_8859_1), "line 2: the bytes are not valid UTF-8");
        assertRefused(
                (MARK + CLEAN).getBytes(Charset.forName("UTF-32LE")),
                "line 1: it holds a NUL character: save the script");

        byte[] loneSurrogate = append("~a").getBytes(UTF_16BE);
        loneSurrogate[2 * append("~a").indexOf('~')] = (byte) 0xD8;
        assertRefused(loneSurrogate, "line 1, field text: the bytes are not valid UTF-16BE");
    }

    @Test
    void aBadLineAfterManyBatchesStillLeavesNothingEnqueued() throws IOException {
        assertRefused((append("a").repeat(20_000) + "}").getBytes(UTF_8), "line 20001: not valid JSON");
    }

    private void assertRefused(byte[] script, String message) throws IOException {
        Result result = rdmo("send", file(script), "--no-wait").expect(Exit.BAD_INPUT);

        assertThat(result.err()).contains(".jsonl: " + message, "nothing was enqueued");
        assertThat(result.out()).isEmpty();
        assertThat(done("status", "--json")).contains("\"endpoints\":[]");
    }
}
