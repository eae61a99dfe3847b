package io.rdmo.it.network;

import io.rdmo.Rdmo;
import io.rdmo.Target;
import java.nio.file.Path;
import java.util.List;

/** A {@link Party} that exposes the regions that it is given the names of, and is a {@link Bystander}, until its input ends. */
public final class HostMain {
    static final String SUFFIX = ".region";
    static final String RING = "ring";

    private HostMain() {}

    public static void main(String[] arguments) throws Exception {
        try (Rdmo rdmo = Party.connect(arguments)) {
            Target target = Party.persist(() -> rdmo.target(Party.MAIN_TARGET));
            for (String name : List.of(arguments).subList(3, arguments.length)) {
                Path file = Path.of(name + SUFFIX);
                Party.persist(() -> name.equals(RING) ? target.exposeRing(name, file) : target.expose(name, file));
            }
            Bystander bystander = new Bystander(rdmo, Bystander.HOST);
            IO.println("ready");
            bystander.countUntil(Party.ending());
        }
    }
}
