package io.rdmo.it.contract;

import io.rdmo.Rdmo;
import io.rdmo.testing.Jvm;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;

/** Exposes memory of its own as the region {@code far}, and then does nothing until its input ends. */
final class SleepingHost {
    static final int BYTES = 128 << 10;

    private SleepingHost() {}

    static Jvm start(Deployment deployment, String target) throws IOException {
        Fabric fabric = deployment.transport;
        return Jvm.brief(
                deployment.sandbox,
                SleepingHost.class,
                deployment.address,
                target,
                fabric.provider(),
                fabric.host(),
                fabric.lease().toString(),
                fabric.tokenFile().toString());
    }

    public static void main(String[] arguments) throws IOException {
        Fabric fabric = new Fabric(arguments[3], arguments[4], Duration.parse(arguments[5]), Path.of(arguments[6]));
        try (Arena arena = Arena.ofShared();
                Rdmo rdmo = Rdmo.connect(arguments[1], fabric.options())) {
            rdmo.target(arguments[2]).expose("far", arena.allocate(BYTES, Long.BYTES));
            IO.println("ready");
            System.in.transferTo(System.out);
        }
    }
}
