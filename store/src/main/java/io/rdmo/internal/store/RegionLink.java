package io.rdmo.internal.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;

/**
 * The symbolic link {@code .NAME.rdmo} beside a file that the user chose for a region. Such a file outlives its region
 * and target, and a plain region has no header, so a reader that knows only the file learns of a drop from this link.
 * The link leads to a file that lasts as long as the target, or else to {@code dropped}.
 *
 * <p>Changing the link never fails: a folder that allows no link is no reason to refuse a region or its drop.
 */
public final class RegionLink {
    private static final Path DROPPED = Path.of("dropped");

    private final Path link;

    /** @param file a real path */
    public RegionLink(Path file) {
        link = file.resolveSibling("." + file.getFileName() + ".rdmo");
    }

    /** Where the link leads, if the link exists and its region has not been dropped. */
    Optional<Path> target() {
        return text().filter(text -> !text.equals(DROPPED));
    }

    private Optional<Path> text() {
        try {
            return Files.isSymbolicLink(link) ? Optional.of(Files.readSymbolicLink(link)) : Optional.empty();
        } catch (IOException justRemoved) {
            return Optional.empty();
        }
    }

    public void markDropped() {
        pointAt(DROPPED);
    }

    void pointAt(Path target) {
        if (text().equals(Optional.of(target))) {
            return;
        }
        Path draft = Disk.hiddenSibling(link);
        try {
            Files.move(Files.createSymbolicLink(draft, target), link, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException notPermitted) {
            draft.toFile().delete();
        }
    }

    /** Removes the link, for a file whose target is on another host. */
    public void remove() {
        if (text().isPresent()) {
            link.toFile().delete();
        }
    }
}
