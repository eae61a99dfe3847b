package io.rdmo.internal.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

record OwnerAndMode(int user, int group, int mode) {
    static final int READ_AND_WRITE = 06;
    static final int SEARCH = 01;

    static OwnerAndMode of(Path path) throws IOException {
        Map<String, Object> found = Files.readAttributes(path, "unix:uid,gid,mode");
        return new OwnerAndMode(number(found, "uid"), number(found, "gid"), number(found, "mode"));
    }

    private static int number(Map<String, Object> found, String name) {
        return (Integer) found.getOrDefault(name, 0);
    }

    /** Whether the mode gives those rights to every member of that group. */
    boolean grants(int rights, int toGroup) {
        return ((toGroup == group ? mode >> 3 : mode) & rights) == rights;
    }
}
