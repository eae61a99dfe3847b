package io.rdmo.internal.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Tells whether a file has been written, replaced or deleted. Taking a stamp needs no descriptor. */
public record FileStamp(Path file, String state) {
    public static FileStamp of(Path file) {
        try {
            BasicFileAttributes is = Files.readAttributes(file, BasicFileAttributes.class);
            // A pipe can be read only once.
            return new FileStamp(
                    file, is.isOther() ? "a pipe" : is.fileKey() + " " + is.size() + " " + is.lastModifiedTime());
        } catch (IOException e) {
            return new FileStamp(file, "out of reach");
        }
    }
}
