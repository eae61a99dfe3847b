package io.rdmo.internal.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * A counted reference to a {@link Directory}, so that the directory's files are mapped once however often an
 * application opens it. Closing the last reference closes the directory. Thread-safe.
 */
public final class SharedDirectory implements AutoCloseable {
    private static final class Users {
        final Directory directory;
        long count;

        Users(Directory directory) {
            this.directory = directory;
        }
    }

    private static final Map<Path, Users> OPEN = new HashMap<>();

    private final Users users;
    private boolean isClosed;

    private SharedDirectory(Users users) {
        this.users = users;
        users.count++;
    }

    public static SharedDirectory open(Path path) throws IOException {
        // Always open afresh, to run the checks, and since the path may now lead to another directory.
        Directory fresh = Directory.open(path);
        SharedDirectory share;
        synchronized (OPEN) {
            Users users = OPEN.get(fresh.path());
            if (users == null || !isPresent(users.directory)) {
                users = new Users(fresh);
                OPEN.put(fresh.path(), users);
                return new SharedDirectory(users);
            }
            share = new SharedDirectory(users);
        }
        fresh.close();
        return share;
    }

    private static boolean isPresent(Directory directory) {
        try {
            directory.requirePresent();
            return true;
        } catch (Gone gone) {
            return false;
        }
    }

    public Directory directory() {
        return users.directory;
    }

    @Override
    public void close() {
        synchronized (OPEN) {
            boolean isLast = !isClosed && --users.count == 0;
            isClosed = true;
            if (!isLast) {
                return;
            }
            OPEN.remove(users.directory.path(), users);
        }
        users.directory.close();
    }
}
