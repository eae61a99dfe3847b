package io.rdmo.internal.store;

import static io.rdmo.internal.os.Credentials.ROOT;

import io.rdmo.internal.os.Credentials;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;

/**
 * Whose a directory is, and so who may change it: its owner, and the members of its group if it is shared. The kernel
 * lets others write too, root above all. But what they made would be closed to the owner's worker, and root would
 * follow the owner's links and catalogue to any file of the host.
 *
 * @param owned the directory itself, or its {@code targets} if a user other than root made those
 * @param isShared whether all that rdmo makes there is open to the group
 */
public record Ownership(Path directory, Path owned, int user, int group, boolean isShared) {
    /** Reads it from a directory that exists, whether or not rdmo has been used there. */
    public static Ownership of(Path directory) throws IOException {
        OwnerAndMode top = OwnerAndMode.of(directory);
        Path targets = directory.resolve("targets");
        OwnerAndMode inside = Files.isDirectory(targets, LinkOption.NOFOLLOW_LINKS) ? OwnerAndMode.of(targets) : top;
        // Until the directory is whole, the maker of its targets may have died before it shared them.
        OwnerAndMode sharing = Directory.exists(directory) ? inside : top;
        boolean isTops = inside.user() == ROOT || inside.user() == top.user();
        return new Ownership(
                directory,
                isTops ? directory : targets,
                isTops ? top.user() : inside.user(),
                sharing.group(),
                Permissions.isShared(sharing.mode()));
    }

    /** Throws, and says why, unless this process may change what is at that path, or there is no directory yet. */
    public static void requireWriter(Path directory) throws IOException {
        if (Files.isDirectory(directory)) {
            of(directory).requireWriter();
        }
    }

    private void requireWriter() throws IOException {
        if (!admitsThisProcess()) {
            throw new IOException(directory + ": Permission denied: it belongs to user " + userName()
                    + (isShared
                            ? " and group " + groupName() + ": run as that user, or as a member of that group"
                            : " and is not shared: run as that user, or share it with a group: "
                                    + howToShare(directory)));
        }
        Path probe = Directory.exists(directory) ? directory.resolve("bells") : directory;
        try {
            probe.getFileSystem().provider().checkAccess(probe, AccessMode.WRITE);
        } catch (FileSystemException e) {
            throw new IOException(
                    "cannot change " + directory + ": " + Failures.explain(e).replace(probe + ": ", "")
                            + (isOnReadOnlyMount(probe)
                                    ? ": mount it read-write, or work on a copy"
                                    : OwnerAndMode.of(probe).user() == user
                                            ? ""
                                            : ": give its files back to its owner: chown -hR " + userName() + " "
                                                    + quoted(directory)),
                    e);
        }
    }

    /** Asks the kernel, since the JDK's {@code FileStore} takes a bind mount for the file system that it came from. */
    public static boolean isOnReadOnlyMount(Path path) throws IOException {
        try {
            path.getFileSystem().provider().checkAccess(path, AccessMode.WRITE);
            return false;
        } catch (FileSystemException e) {
            return "Read-only file system".equals(e.getReason());
        }
    }

    private boolean admitsThisProcess() throws IOException {
        int me = Credentials.user();
        return me == user
                || (isShared
                        ? me == OwnerAndMode.of(directory).user() || Credentials.isInGroup(group)
                        // An empty place of root's, such as a new volume, goes to the first user who can write there.
                        : user == ROOT && !Directory.exists(directory));
    }

    /** Turns a process of root's into the owner, for good, unless root is the owner. Returns whether it did. */
    public boolean assumeIfRoot() throws IOException {
        return user != ROOT
                && Credentials.user() == ROOT
                && Credentials.become(user, isShared ? List.of(group) : List.of());
    }

    /** The owner's name, or its number if it has no account. */
    public String userName() throws IOException {
        return Files.getOwner(owned).getName();
    }

    String groupName() throws IOException {
        return Files.getAttribute(Directory.exists(directory) ? directory.resolve("targets") : directory, "posix:group")
                .toString();
    }

    /** Commands that share a directory, with all that it holds. */
    public static String howToShare(Path directory) {
        String name = quoted(directory);
        return "chgrp -R GROUP " + name + " && chmod -R ug+rwX " + name + " && find " + name
                + " -type d -exec chmod g+s {} +";
    }

    /** A path as advice must spell it, to be pasted into a shell. */
    public static String quoted(Path path) {
        String text = path.toString();
        return text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
