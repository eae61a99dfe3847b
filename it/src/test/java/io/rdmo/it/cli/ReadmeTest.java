package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReadmeTest extends ShellTest {
    @Test
    void itsProgramRunsWithTheCommandThatItGives() throws Exception {
        Path program = Files.writeString(scratch.resolve("Hello.java"), block("java", "import"));
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        String command = block("sh", "java ")
                .replace("Hello.java", "'" + program + "'")
                .replaceFirst("java", "'" + java + "' '-Djava.io.tmpdir=" + scratch + "'");

        Shell.Job job = shell.start("rdmo --help >/dev/null && cd '" + Shell.CHECKOUT + "' && " + command)
                .expect(0);

        assertThat(job.out()).isEqualTo("hello, remote memory\n");
        assertThat(job.err()).isEmpty();
    }

    private static String block(String language, String start) throws IOException {
        Matcher block = Pattern.compile("```" + language + "\n(" + start + ".*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Shell.CHECKOUT.resolve("README.md")));
        assertThat(block.find()).isTrue();
        return block.group(1);
    }
}
