package io.rdmo.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.EventFile.Event;
import io.rdmo.internal.store.EventFile.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventFileTest {
    @TempDir
    Path scratch;

    @Test
    void itsBytesAreAsDrawn() throws IOException {
        Path file = scratch.resolve("events");
        Event event = new Event(1, 0x0102, Position.of(3, 64), Kind.PAUSE, "ab");
        new EventFile(file).add(event);

        byte[] bytes = Files.readAllBytes(file);
        assertThat(bytes).hasSize(512);
        assertThat(HexFormat.of().formatHex(bytes, 0, 16)).isEqualTo("52444d4f45564e540100000000000000");
        assertThat(HexFormat.of().formatHex(bytes, 260, 292))
                .isEqualTo("0400" + "0200" + "0100000000000000" + "0201000000000000" + "4000000003000000" + "61620000");
        assertThat(Kind.values())
                .extracting(Kind::name)
                .containsExactly("START", "STOP", "HALT", "PAUSE", "RESUME", "NEW_REGION", "GROW");
        assertThat(new EventFile(file).read()).containsExactly(event);
    }

    @Test
    void theNewestTakeThePlacesOfTheOldestAndADamagedOneIsLeftOut() throws IOException {
        Path file = scratch.resolve("events");
        EventFile events = new EventFile(file);
        for (int number = 1; number <= EventFile.SLOTS + 2; number++) {
            events.add(new Event(number, 0, 0, Kind.HALT, "x" + "é".repeat(200)));
        }
        byte[] bytes = Files.readAllBytes(file);
        bytes[3 * 256 + 40]++;
        Files.write(file, bytes);

        assertThat(events.read())
                .map(Event::number)
                .isSorted()
                .hasSize(EventFile.SLOTS - 1)
                .startsWith(4L);
        assertThat(events.read().getLast().subject()).isEqualTo("x" + "é".repeat(111));
    }
}
