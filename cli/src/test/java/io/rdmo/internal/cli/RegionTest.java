package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RegionTest extends CommandTest {
    @Test
    void anIdenticalRegionIsLeftAsItIsAndADifferentOneRefused() throws IOException {
        String file = file("abcd");
        done("region", "create", "r", "--size", "4", "--file", file);
        done("region", "create", "r", "--size", "4");

        rdmo("region", "create", "r", "--size", "8").expect(Exit.BAD_INPUT);
        assertThat(done("read", "r")).isEqualTo("abcd");
    }

    @Test
    void theListGivesEachNamePathSizeAndGeneration() throws IOException {
        Path file = scratch.toRealPath().resolve("a \"b\"");
        done("region", "create", "r", "--size", "1k");
        done("region", "drop", "r");
        done("region", "create", "r", "--size", "5g", "--file", file.toString());

        assertThat(done("region", "list", "--json"))
                .isEqualTo("{\"name\":\"r\",\"path\":\"" + file.toString().replace("\"", "\\\"")
                        + "\",\"size\":5368709120,\"generation\":2,\"kind\":\"plain\"}\n");
        assertThat(done("region", "list").lines())
                .containsExactly("NAME  KIND   SIZE   GENERATION  PATH", "r     plain  5 GiB  2           " + file);
    }

    @Test
    void aDropKeepsAFileThatTheUserChose() throws IOException {
        String file = file("abcd");
        done("region", "create", "r", "--size", "4", "--file", file);

        assertThat(done("region", "drop", "r")).contains("kept");
        assertThat(Path.of(file)).hasContent("abcd");
        assertThat(done("region", "list")).isEmpty();
    }

    @Test
    void anUnknownRegionIsAnsweredWithThoseThatExist() {
        createLog("8");

        assertThat(rdmo("read", "lgo").expect(Exit.BAD_INPUT).err())
                .contains("region lgo does not exist", "log, tails");
        assertThat(rdmo("region", "drop", "lgo").expect(Exit.BAD_INPUT).err()).contains("log, tails");
    }

    @Test
    void aReadTakesAnyRangeInsideTheRegionAndNoOther() throws IOException {
        done("region", "create", "r", "--size", "6", "--file", file("abcdef"));

        assertThat(done("read", "r", "--offset", "2")).isEqualTo("cdef");
        assertThat(done("read", "r", "--offset", "2", "--length", "4")).isEqualTo("cdef");
        assertThat(done("read", "r", "--offset", "6")).isEmpty();
        assertThat(done("read", "r", "--length", "0")).isEmpty();
        assertThat(rdmo("read", "r", "--offset", "7").expect(Exit.BAD_INPUT).err())
                .contains("--offset 7");
        rdmo("read", "r", "--offset", "2", "--length", "5").expect(Exit.BAD_INPUT);
        rdmo("read", "r", "--offset", "2", "--length", Long.toString(Long.MAX_VALUE))
                .expect(Exit.BAD_INPUT);
    }

    @Test
    void aReadOfManyChunksGivesEveryByte() throws IOException {
        String text = "0123456789abc".repeat(50_000);
        done("region", "create", "r", "--size", "650000", "--file", file(text));

        assertThat(done("read", "r", "--offset", "1")).isEqualTo(text.substring(1));
    }

    @Test
    void onATerminalAReadIsAHexDumpEvenFarPastFourGibibytes() throws IOException {
        Path file = scratch.resolve("big");
        done("region", "create", "r", "--size", "6g", "--file", file.toString());
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
            bytes.seek(5L << 30);
            bytes.write("hello\033[2J".getBytes(UTF_8));
        }

        Result dump = run(
                InputStream.nullInputStream(),
                true,
                environment(),
                "read",
                "r",
                "--offset",
                "5g",
                "--length",
                "1048579");

        assertThat(dump.out()).isEqualTo("""
                140000000  68 65 6c 6c 6f 1b 5b 32  4a 00 00 00 00 00 00 00  |hello.[2J.......|
                140000010  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|
                *
                140100000  00 00 00                                          |...|
                140100003
                """);
    }

    @Test
    void aFileThatWasCutShortIsReported() throws IOException {
        String file = file("abcd");
        done("region", "create", "r", "--size", "4", "--file", file);
        Files.writeString(Path.of(file), "ab");

        assertThat(rdmo("read", "r").expect(Exit.UNAVAILABLE).err()).contains("is shorter than region r");
    }

    @Test
    void aFullDiskUnderStandardOutputIsReportedOnce() {
        done("region", "create", "r", "--size", "1m");
        AtomicInteger writes = new AtomicInteger();
        OutputStream full = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                writes.incrementAndGet();
                throw new IOException("No space left on device");
            }
        };
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal = new Terminal(
                InputStream.nullInputStream(), full, new PrintStream(err, true, UTF_8), false, environment());

        assertThat(Main.run(terminal, "read", "r")).isEqualTo(Exit.UNAVAILABLE);
        assertThat(err.toString(UTF_8)).isEqualTo("rdmo: cannot write to standard output: No space left on device\n");
        assertThat(writes).hasValue(1);
    }
}
