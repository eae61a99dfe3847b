package io.rdmo.it.contract;

import io.rdmo.Rdmo;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Exposes memory of its own as {@code far} and {@code far-ring}, and then does nothing until its input ends. */
final class SleepingHost {
    static final int BYTES = 384 << 10;

    private SleepingHost() {}

    static Jvm start(Deployment deployment, String target) throws IOException {
        Transport transport = deployment.transport;
        return Jvm.brief(
                deployment.sandbox,
                SleepingHost.class,
                deployment.address,
                target,
                transport.provider().orElse(""),
                transport.host(),
                transport.lease().toString(),
                transport.tokenFile().toString());
    }

    public static void main(String[] arguments) throws IOException {
        Transport transport = new Transport(
                Optional.of(arguments[3]).filter(name -> !name.isEmpty()),
                arguments[4],
                Duration.parse(arguments[5]),
                Path.of(arguments[6]));
        try (Arena arena = Arena.ofShared();
                Rdmo rdmo = Rdmo.connect(arguments[1], transport.options())) {
            rdmo.target(arguments[2]).expose("far", arena.allocate(BYTES, Long.BYTES));
            rdmo.target(arguments[2]).exposeRing("far-ring", arena.allocate(4096, Long.BYTES));
            IO.println("ready");
            System.in.transferTo(System.out);
        }
    }
}
