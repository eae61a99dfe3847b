package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.clients.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadmeTest extends ShellTest {
    @Test
    void itsProgramRunsWithTheCommandsThatItGives() throws Exception {
        Path program = Files.writeString(scratch.resolve("Hello.java"), Page.README.block("java", "import"));
        String commands = Page.README.block("sh", "dir=").replace("Hello.java", "'" + program + "'");

        Shell.Job job = shell.start("""
                        export TMPDIR="$PWD" PATH="%s/bin:$PATH"
                        cd '%s'
                        %s
                        wait $!
                        """.formatted(System.getProperty("java.home"), Shell.CHECKOUT, commands))
                .expect(0);

        assertThat(job.out()).isEqualTo("hello, remote memory\n");
        assertThat(job.err().lines()).as("only the worker's log").allMatch(line -> line.contains(" INFO rdmo - "));
    }

    @Test
    void itsPythonProducerRunsWithTheCommandsThatItGives() throws Exception {
        Python.require("redis");
        Files.writeString(scratch.resolve("producer.py"), Page.README.block("python", "import"));
        Files.createSymbolicLink(scratch.resolve("rdmo"), Shell.CHECKOUT.resolve("rdmo"));

        Shell.Job job = shell.start(
                        """
                        export TMPDIR="$PWD" PYTHONPATH='%s'
                        python3() { '%s' -B "$@"; }
                        %s
                        wait $!
                        """.formatted(Python.PACKAGE, Python.PROGRAM, Page.README.block("sh", "export RDMO_DIR=")))
                .expect(0);

        assertThat(job.out().lines().filter(line -> line.startsWith("reading")))
                .containsExactlyElementsOf(IntStream.rangeClosed(1, 1000)
                        .mapToObj(number -> "reading " + number)
                        .toList());
        assertThat(job.err().lines()).as("only the worker's log").allMatch(line -> line.contains(" INFO rdmo - "));
    }
}
