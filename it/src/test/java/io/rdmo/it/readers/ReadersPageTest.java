package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.internal.memory.RingLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadersPageTest extends Fixture {
    @ParameterizedTest
    @CsvSource({"C, c, example.c", "PYTHON, python, example.py"})
    void itsExampleDoesWhatItSays(Language language, String fence, String file) throws Exception {
        Matcher block = Pattern.compile("```" + fence + "\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Language.CHECKOUT.resolve("docs/readers.md")));
        assertThat(block.find()).isTrue();
        Path source = Files.writeString(sandbox.file(file), block.group(1));
        Region table = target.create("table", 64);
        out.scatter(new Scatter().put(table, 8, "price".getBytes(UTF_8)).guard(table.guard(0)));
        List<String> command = new ArrayList<>(language.build(source, sandbox.file("example")));
        command.addAll(List.of(
                ring.path().orElseThrow().toString(), table.path().orElseThrow().toString()));

        Driver example = sandbox.own(new Driver(command));
        push("door opened", "door shut");

        assertThat(example.answer()).isEqualTo("24 door opened");
        assertThat(example.answer()).isEqualTo("48 door shut");
        assertThat(peek(ring, RingLayout.HEAD)).isIn(24L, 48L);
        target.dropRegion("events", PATIENCE);
        assertThat(example.answer()).isEqualTo("version 2 price");
        assertThat(example.answer()).isEqualTo("exit 0");
    }
}
