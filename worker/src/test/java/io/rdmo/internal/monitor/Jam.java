package io.rdmo.internal.monitor;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Replaces a file with a named pipe. Until the jam is closed, opening the file hangs, as on an unresponsive disk. */
final class Jam implements AutoCloseable {
    private final Path file;
    private final Path kept;
    private final Path pipe;

    Jam(Path file, Path scratch) throws IOException, InterruptedException {
        this.file = file;
        kept = scratch.resolve("kept");
        pipe = scratch.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        if (Files.exists(file)) {
            Files.createLink(kept, file);
        }
        Files.move(Files.createLink(scratch.resolve("link"), pipe), file, ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        try (FileChannel _ = FileChannel.open(pipe, READ, WRITE)) {
            if (Files.exists(kept)) {
                Files.move(kept, file, ATOMIC_MOVE);
            } else {
                Files.delete(file);
            }
        }
    }
}
