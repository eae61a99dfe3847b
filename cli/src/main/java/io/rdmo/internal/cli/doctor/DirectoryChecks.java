package io.rdmo.internal.cli.doctor;

import static io.rdmo.internal.store.Ownership.quoted;

import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.os.Credentials;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Ownership;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The doctor's checks of a directory, or of the place where it would be created. The checks change nothing. */
final class DirectoryChecks {
    private static final Set<String> NETWORKED =
            Set.of("nfs", "nfs4", "cifs", "smb3", "9p", "afs", "ceph", "lustre", "gpfs", "virtiofs");

    /** The size that one queue file can reach. */
    private static final long LEAST_FREE_BYTES = 64 << 20;

    /** Deep enough to reach each endpoint's counters, but not the many files of its queue. */
    private static final int DEPTH = 4;

    private static final int OTHERS_WRITE = 02;
    private static final int GROUP_WRITES = 020;
    private static final int SETGID = 02000;

    private DirectoryChecks() {}

    static List<Finding> of(Path given) {
        Path directory = given.toAbsolutePath();
        Path existing = directory;
        while (!Files.exists(existing, LinkOption.NOFOLLOW_LINKS)) {
            existing = Disk.parent(existing);
        }
        if (!Files.isDirectory(existing)) {
            return List.of(Finding.fail("permissions", existing + " is not a directory", "choose another --dir"));
        }
        try {
            FileStore store = Files.getFileStore(existing);
            if (Directory.exists(directory) && Ownership.isOnReadOnlyMount(directory)) {
                // A backup is often mounted read-only, and needs no free space.
                return List.of(
                        fileSystem(directory, store.type()),
                        Finding.warn(
                                "permissions",
                                directory + " is on a read-only mount, so only the commands that read it work",
                                "to run a worker or a writer, mount it read-write"));
            }
            return List.of(
                    fileSystem(directory, store.type()),
                    space(store.getUsableSpace()),
                    Ownership.isOnReadOnlyMount(existing)
                            ? Finding.fail(
                                    "permissions",
                                    existing + " is on a read-only mount",
                                    "mount it read-write, or choose another --dir")
                            : existing.equals(directory) ? permissions(directory) : canBeMade(directory, existing));
        } catch (IOException e) {
            return List.of(
                    Finding.fail("permissions", Failures.explain(e), "choose a --dir that you can read and write"));
        }
    }

    static Finding fileSystem(Path directory, String type) {
        String where = directory + " is on " + type;
        if (NETWORKED.contains(type) || type.startsWith("fuse")) {
            return Finding.fail(
                    "filesystem",
                    where + ", whose mappings and locks rdmo cannot rely on",
                    "choose a --dir on a local disk, and reach it from other hosts with --worker");
        }
        return Finding.ok(
                "filesystem", type.equals("tmpfs") ? where + ", which takes memory and is lost at a reboot" : where);
    }

    static Finding space(long freeBytes) {
        long wanted = Settings.DEFAULTS.retainBytes() + Settings.DEFAULTS.backlogBytes();
        String free = Sizes.show(freeBytes) + " is free";
        return freeBytes >= wanted
                ? Finding.ok("disk", free)
                : Finding.failIf(
                        freeBytes < LEAST_FREE_BYTES,
                        "disk",
                        free + ", and by default a target's history and one backlog take " + Sizes.show(wanted),
                        "free some space, or start the worker with a smaller --retain and --backlog");
    }

    private static Finding canBeMade(Path directory, Path parent) {
        return Files.isWritable(parent) && Files.isExecutable(parent)
                ? Finding.ok("permissions", "the directory does not exist yet, and you can create it")
                : Finding.fail(
                        "permissions",
                        "the directory does not exist, and you cannot write in " + parent,
                        "sudo install -d -o \"$(id -un)\" -m 700 " + quoted(directory));
    }

    private static Finding permissions(Path directory) throws IOException {
        Optional<Path> closed = findClosed(directory, 0);
        for (String own : List.of("bells", "locks", "targets")) {
            closed = closed.isPresent() ? closed : findClosed(directory.resolve(own), DEPTH);
        }
        String name = quoted(directory);
        if (closed.isPresent()) {
            return Finding.fail(
                    "permissions",
                    "you cannot read and write " + closed.get() + ", which belongs to " + Files.getOwner(closed.get()),
                    howToOpen(directory, closed.get()));
        }
        try {
            Ownership.requireWriter(directory);
        } catch (IOException notOurs) {
            return Finding.fail("permissions", Failures.explain(notOurs), "run as its owner");
        }
        int mode = (Integer) Files.getAttribute(directory, "unix:mode");
        if ((mode & OTHERS_WRITE) != 0) {
            return Finding.warn(
                    "permissions",
                    "any user can write in the directory, and so replace its files",
                    "chmod o-w " + name);
        } else if ((mode & (GROUP_WRITES | SETGID)) == GROUP_WRITES) {
            return Finding.warn(
                    "permissions",
                    "the directory's group can write in it, but what each user creates there is private",
                    "to share it, chmod g+s " + name + "; if not, chmod g-w " + name);
        }
        return Finding.ok(
                "permissions",
                "you can use the directory" + ((mode & GROUP_WRITES) != 0 ? ", and so can its group" : ""));
    }

    private static String howToOpen(Path directory, Path closed) throws IOException {
        Ownership ownership = Ownership.of(directory);
        return ownership.user() == Credentials.user()
                        && !Files.getAttribute(closed, "unix:uid").equals(ownership.user())
                ? "sudo chown -hR " + ownership.userName() + " " + quoted(directory)
                : "run as its owner, or share it with a group of yours: " + Ownership.howToShare(directory);
    }

    /** Finds the first existing file or directory that this user cannot use. */
    private static Optional<Path> findClosed(Path path, int depth) throws IOException {
        boolean isDirectory = Files.isDirectory(path);
        if (!Files.isReadable(path) || !Files.isWritable(path) || (isDirectory && !Files.isExecutable(path))) {
            return Optional.of(path).filter(Files::exists);
        }
        for (Path child : isDirectory && depth > 0 ? Disk.list(path) : List.<Path>of()) {
            // A temporary file is private until it is renamed.
            Optional<Path> closed =
                    child.getFileName().toString().startsWith(".") ? Optional.empty() : findClosed(child, depth - 1);
            if (closed.isPresent()) {
                return closed;
            }
        }
        return Optional.empty();
    }
}
