package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.worker.Worker;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** What {@code bin/find-cache} records for the start-up cache: a worker and the everyday commands, in one JVM. */
final class Training {
    private static final String SCRIPT = """
            {"op":"append","pointer":{"region":"r","offset":0},"region":"r","base":64,"text":"a"}
            {"op":"scatter","entries":[{"region":"r","offset":16,"hex":"00"}],"guard":{"region":"r","offset":8}}
            {"op":"add","region":"r","offset":24,"value":1}
            """;

    private final Terminal process = Terminal.ofProcess();
    private final Path directory;

    private Training(Path directory) {
        this.directory = directory;
    }

    /** The argument is a directory to create. */
    static void main(String[] arguments) throws IOException {
        new Training(Path.of(arguments[0])).run();
    }

    private void run() throws IOException {
        Logging.configure(process.err());
        try (Worker _ = Worker.start(directory)) {
            command("", "region create r --size 4k");
            command("", "region create ring --size 4k --ring");
            command("", "region list");
            command(SCRIPT, "send --endpoint e");
            command("", "send --endpoint e", Files.writeString(directory.resolve("script"), SCRIPT));
            command("a\n", "push ring");
            command("", "tail ring --consume");
            command("", "read r --offset 64 --length 1");
            command("", "pause");
            command("", "resume");
            command("", "status");
            command("", "status --json");
            command("", "send --help");
        }
    }

    private void command(String input, String line, Path... files) throws IOException {
        Terminal terminal = new Terminal(
                new ByteArrayInputStream(input.getBytes(UTF_8)),
                process.out(),
                process.err(),
                false,
                Map.of("RDMO_DIR", directory.toString()));
        int status = Main.run(
                terminal,
                Stream.concat(Stream.of(line.split(" ")), Stream.of(files).map(Path::toString))
                        .toArray(String[]::new));
        if (status != Exit.DONE) {
            throw new IOException("rdmo " + line + " ended with status " + status);
        }
    }
}
