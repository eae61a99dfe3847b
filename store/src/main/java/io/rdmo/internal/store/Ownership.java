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
 * Who owns a directory, and so who may change it: the owner, and the members of its group if the directory is shared.
 * The kernel lets others write too, above all root. But their files would be closed to the owner's worker, and root
 * would follow the owner's links and catalogue to any file on the host.
 *
 * @param owned the directory itself, or its {@code targets} folder if a user other than root created that folder
 * @param isShared whether everything that rdmo creates there is open to the group
 */
public record Ownership(Path directory, Path owned, int user, int group, boolean isShared) {
    /** Reads the ownership of a directory that exists, whether or not rdmo has been used there. */
    public static Ownership of(Path directory) throws IOException {
        OwnerAndMode top = OwnerAndMode.of(directory);
        Path targets = directory.resolve("targets");
        OwnerAndMode inside = Files.isDirectory(targets, LinkOption.NOFOLLOW_LINKS) ? OwnerAndMode.of(targets) : top;
        // Until the directory is complete, the creator of the targets folder may have died before sharing it.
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
                        // An unused directory of root's, such as a new volume, goes to the first user who can write it.
                        : user == ROOT && !Directory.exists(directory));
    }

    /** Permanently switches a root process to the owner, unless root is the owner. Returns whether it switched. */
    public boolean assumeIfRoot() throws IOException {
        return user != ROOT
                && Credentials.user() == ROOT
                && Credentials.become(user, isShared ? List.of(group) : List.of());
    }

    /** The owner's name, or the user id if the owner has no account. */
    public String userName() throws IOException {
        return Files.getOwner(owned).getName();
    }

    String groupName() throws IOException {
        return Files.getAttribute(Directory.exists(directory) ? directory.resolve("targets") : directory, "posix:group")
                .toString();
    }

    /** The shell commands that share a directory and its contents with a group. */
    public static String howToShare(Path directory) {
        String name = quoted(directory);
        return "chgrp -R GROUP " + name + " && chmod -R ug+rwX " + name + " && find " + name
                + " -type d -exec chmod g+s {} +";
    }

    /** A path quoted so that it can be pasted into a shell. */
    public static String quoted(Path path) {
        String text = path.toString();
        return text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
