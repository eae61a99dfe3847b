package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnknownOutcomeException;

/**
 * A {@link Party} that pipelines on the endpoint {@code e}. For each number on its input it adds that much to the first word of
 * {@code words}, and flushes if the number is even. At 0 it closes the endpoint, and says how that went.
 */
public final class WriterMain {
    private WriterMain() {}

    public static void main(String[] arguments) {
        try (Rdmo rdmo = Party.connect(arguments)) {
            Target target = rdmo.target(Party.MAIN_TARGET);
            Region words = target.region("words");
            Endpoint out = target.endpoint("e").pipelineAtRiskOfLoss();
            for (long value; (value = Long.parseLong(IO.readln())) != 0; ) {
                out.add(words, 0, value);
                if (value % 2 == 0) {
                    out.flush(PATIENCE);
                }
                IO.println("added " + value + ".");
            }
            out.close();
            IO.println("closed: well");
        } catch (UnknownOutcomeException e) {
            IO.println("closed: " + e.getMessage());
        }
    }
}
