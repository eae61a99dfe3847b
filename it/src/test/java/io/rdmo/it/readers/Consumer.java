package io.rdmo.it.readers;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** One run of the documented recipe for exactly once, in each language. */
enum Consumer {
    JAVA,
    C,
    PYTHON;

    /**
     * @param position that of the last record, for the next run to start from
     * @param error what ended the run, or nothing if the ring ran dry
     */
    record Run(List<String> records, long position, String error) {}

    /** Releases up to the stored position, and reads all that follow. It ends before it has released those. */
    Run run(Region ring, long stored) throws Exception {
        return this == JAVA ? inJava(ring, stored) : inProcess(ring, stored, Language.valueOf(name()));
    }

    private static Run inJava(Region ring, long stored) {
        List<String> records = new ArrayList<>();
        try (RingReader reader = ring.reader()) {
            reader.release(stored);
            while (reader.next()) {
                records.add(new String(reader.payload().toArray(JAVA_BYTE), UTF_8));
            }
            return new Run(records, reader.position(), "");
        } catch (RdmoException | IllegalArgumentException e) {
            return new Run(records, stored, e.getMessage());
        }
    }

    private static Run inProcess(Region ring, long stored, Language language) throws Exception {
        List<String> records = new ArrayList<>();
        long position = stored;
        try (Driver reader = new Driver(language.driver())) {
            String answer = reader.ask("open", ring.path().orElseThrow());
            answer = answer.startsWith("generation") ? reader.ask("release-to", stored) : answer;
            if (answer.startsWith("at")) {
                for (answer = reader.ask("next", 0);
                        Character.isDigit(answer.charAt(0));
                        answer = reader.ask("next", 0)) {
                    String[] fields = answer.split(" ", -1);
                    position = Long.parseLong(fields[0]);
                    records.add(new String(HexFormat.of().parseHex(fields[2]), UTF_8));
                }
            }
            return new Run(records, position, answer.startsWith("timeout") ? "" : answer);
        }
    }
}
