package io.rdmo.internal.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rdmo.internal.os.Credentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Keeps a chosen file outside a shared directory accessible to that directory's group. The worker may run as any
 * member, and a file that the worker cannot open would halt the target. Only the user that the directory was created
 * for, who runs the worker, may keep a chosen file private.
 */
record ChosenFileSharing(Ownership ownership, Path file) {
    /** Throws unless the group may enter every directory on the way to the file. */
    void requireReachable() throws IOException {
        for (Path step = file.getParent(); step != null && mustShare(); step = step.getParent()) {
            if (!OwnerAndMode.of(step).grants(OwnerAndMode.SEARCH, ownership.group())) {
                throw new IllegalArgumentException(whyRefused("enter " + step) + "choose a place that it can reach");
            }
        }
    }

    /** Gives the group access to a file that has just been created. */
    void share() throws IOException {
        if (ownership.isShared() && (mustShare() || Credentials.isInGroup(ownership.group()))) {
            Files.setAttribute(file, "unix:gid", ownership.group(), NOFOLLOW_LINKS);
            Files.setAttribute(file, "unix:mode", Permissions.SHARED_FILE, NOFOLLOW_LINKS);
        }
    }

    void requireShared() throws IOException {
        if (mustShare() && !OwnerAndMode.of(file).grants(OwnerAndMode.READ_AND_WRITE, ownership.group())) {
            String name = Ownership.quoted(file);
            throw new IllegalArgumentException(whyRefused("read and write " + file) + "chgrp " + ownership.groupName()
                    + " " + name + " && chmod g+rw " + name);
        }
    }

    private boolean mustShare() throws IOException {
        int me = Credentials.user();
        return ownership.isShared()
                && (me == Credentials.ROOT
                        || me != OwnerAndMode.of(ownership.directory()).user());
    }

    private String whyRefused(String need) throws IOException {
        return "the worker may be any member of group " + ownership.groupName() + ", which cannot " + need + ": ";
    }
}
