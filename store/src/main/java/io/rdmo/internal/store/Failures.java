package io.rdmo.internal.store;

import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;

/** Puts any failure into words for a user. */
public final class Failures {
    private Failures() {}

    /** An exception's message, with the reason added where a JDK exception gives it only by its class. */
    public static String explain(Throwable failure) {
        String message = failure.getMessage();
        if (failure instanceof FileSystemException file && file.getReason() == null) {
            return message + ": "
                    + switch (file) {
                        case AccessDeniedException _ -> "Permission denied";
                        case NoSuchFileException _ -> "No such file or directory";
                        case FileAlreadyExistsException _ -> "File exists";
                        case NotDirectoryException _ -> "Not a directory";
                        case DirectoryNotEmptyException _ -> "Directory not empty";
                        default -> file.getClass().getSimpleName();
                    };
        }
        return message != null ? message : failure.toString();
    }
}
