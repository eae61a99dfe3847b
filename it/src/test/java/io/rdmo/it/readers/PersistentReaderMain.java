package io.rdmo.it.readers;

import io.rdmo.Rdmo;
import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import java.nio.file.Path;

/** Asks for a record twice, prints each outcome, and releases after each whatever the outcome was. */
public final class PersistentReaderMain {
    private PersistentReaderMain() {}

    public static void main(String[] arguments) {
        try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]));
                RingReader reader = rdmo.target("collector").region("events").reader()) {
            for (int i = 0; i < 2; i++) {
                try {
                    IO.println("next: " + reader.next());
                } catch (UnavailableException e) {
                    IO.println("next: " + e.getMessage());
                }
                reader.release();
            }
        }
    }
}
