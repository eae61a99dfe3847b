package io.rdmo.it.network;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.RingReader;
import java.io.IOException;

/** Reads five records of a remote ring, releases three of them, and holds its place until its input ends. */
public final class ReaderMain {
    private ReaderMain() {}

    public static void main(String[] arguments) throws IOException {
        try (Rdmo rdmo = Rdmo.connect(arguments[1], FabricOptions.defaults());
                RingReader reader = rdmo.target("t").region("events").reader()) {
            for (int count = 1; count <= 5 && reader.next(); count++) {
                if (count <= 3) {
                    reader.release();
                }
            }
            IO.println("ready");
            System.in.transferTo(System.out);
        }
    }
}
