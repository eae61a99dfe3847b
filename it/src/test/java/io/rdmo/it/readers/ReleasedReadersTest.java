package io.rdmo.it.readers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.NamedReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.memory.RingLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Programs have their own copies of the first release's readers, which know nothing of named readers. */
@Tag("slow")
class ReleasedReadersTest extends Fixture {
    private static final Path RELEASED = Language.CHECKOUT.resolve("it/src/test/resources/io/rdmo/it/readers/released");

    private final List<String> command = new ArrayList<>();

    private Driver startReleased(Language language) throws Exception {
        if (command.isEmpty()) {
            Path source = RELEASED.resolve(language == Language.C ? "consumer.c" : "consumer.py");
            command.addAll(language.build(source, sandbox.file("consumer")));
            command.add(ring.path().orElseThrow().toString());
        }
        return sandbox.own(new Driver(command));
    }

    private Driver aboutToLock(Language language) throws Exception {
        Driver released = startReleased(language);
        assertThat(released.answer()).isEqualTo("locking");
        return released;
    }

    @ParameterizedTest
    @EnumSource
    void oneReadsARingUntilItHasNamedReadersAndAgainOnceTheyAreDropped(Language language) throws Exception {
        push("one");
        try (Driver attachedFirst = aboutToLock(language)) {
            assertThat(attachedFirst.ask()).isEqualTo("read one");
            assertThatThrownBy(() -> ring.createReader("archive"))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("has a reader with no name", "process " + attachedFirst.pid());
            push("two");
            assertThat(attachedFirst.ask()).isEqualTo("read two");
        }
        push("three");

        ring.createReader("archive");
        assertThat(startReleased(language).answer()).startsWith("refused").contains("version");
        assertThat(ring.readers()).containsExactly(new NamedReader("archive", 32, 16, false));

        ring.dropReader("archive");
        assertThat(Files.size(ring.path().orElseThrow())).isEqualTo(512);
        assertThat(aboutToLock(language).ask()).isEqualTo("read three");
        assertThat(peek(ring, RingLayout.HEAD)).isEqualTo(48);
    }

    @ParameterizedTest
    @EnumSource
    void oneThatHasCheckedTheVersionBeforeTheFirstNamedReaderIsCreatedReleasesNothing(Language language)
            throws Exception {
        push("one");
        Driver racing = aboutToLock(language);

        ring.createReader("archive");

        assertThat(racing.ask()).startsWith("refused");
        assertThat(RingLayout.head(peek(ring, RingLayout.HEAD))).isZero();
        assertThat(rdmo(sandbox.directory(), "tail", "events", "--consume", "--reader", "archive"))
                .isEqualTo("one\n");
    }
}
