package io.rdmo.internal.cli.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The stored directories of earlier versions, which never change. */
final class Archives {
    private Archives() {}

    /** Unpacks one that is among this package's resources into a new directory. */
    static void unpack(String resource, Path directory) throws IOException, InterruptedException {
        Path archive = directory.resolveSibling(resource);
        try (InputStream stored = Archives.class.getResourceAsStream(resource)) {
            Files.copy(stored, archive);
        }
        unpack(archive, directory);
    }

    static void unpack(Path archive, Path directory) throws IOException, InterruptedException {
        Files.createDirectory(directory);
        tar("--extract", "--gzip", "--no-same-owner", "--file=" + archive, "--directory=" + directory);
    }

    static void tar(String... arguments) throws IOException, InterruptedException {
        Process tar = new ProcessBuilder(
                        Stream.concat(Stream.of("tar"), Stream.of(arguments)).toList())
                .redirectErrorStream(true)
                .start();
        try (InputStream out = tar.getInputStream()) {
            String output = new String(out.readAllBytes(), ISO_8859_1);
            assertThat(tar.waitFor()).as(output).isZero();
        }
    }
}
