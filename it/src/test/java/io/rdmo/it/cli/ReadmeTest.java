package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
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
}
