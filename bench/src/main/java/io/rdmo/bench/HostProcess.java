package io.rdmo.bench;

import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.store.FileCreator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A target's host: it exposes two files to a worker as the regions words and data, and then does nothing. */
record HostProcess(Rdmo rdmo) implements Trial {
    static Child start(Path directory, String worker, Route route, long wordBytes, long dataBytes) throws IOException {
        return new Child(HostProcess.class, List.of(), directory, worker, wordBytes, dataBytes, route);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Rdmo rdmo = Rdmo.connect(arguments[1], Route.valueOf(arguments[4]).options(Path.of(arguments[0])));
        expose(rdmo.target("bench"), Path.of(arguments[0], "words"), Long.parseLong(arguments[2]));
        expose(rdmo.target("bench"), Path.of(arguments[0], "data"), Long.parseLong(arguments[3]));
        Child.serve(new HostProcess(rdmo));
    }

    private static void expose(Target target, Path file, long size) throws IOException {
        FileCreator.UNFORCED.file(file, new byte[0], size);
        // Or the first write to each page would pay for this process's fault, where every peer has touched memory.
        target.expose(file.getFileName().toString(), file).bytes().fill((byte) 0);
    }

    @Override
    public Map<String, Double> round(int number) {
        return Map.of();
    }

    @Override
    public void close() {
        rdmo.close();
    }
}
