package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The user and the groups of this process, by number. */
public final class Credentials {
    public static final int ROOT = 0;

    private static final Path PROCESS = Path.of("/proc/self");

    /** The group that owns nothing, for a user who has no account. */
    private static final int NO_GROUP = 65_534;

    /** Linux's limit on the groups of a process. */
    private static final int MAX_GROUPS = 65_536;

    // struct passwd
    private static final int ACCOUNT_NAME = 0;
    private static final int ACCOUNT_GROUP = 20;
    private static final int ACCOUNT_BYTES = 48;

    private Credentials() {}

    public static int user() throws IOException {
        return (Integer) Files.getAttribute(PROCESS, "unix:uid");
    }

    public static boolean isInGroup(int group) throws IOException {
        return groups().contains(group);
    }

    /** Whether that user's account has the group. Synchronized, since the C library has one record for all callers. */
    public static synchronized boolean hasGroup(int user, int group) {
        MemorySegment account = Libc.getpwuid(user).reinterpret(ACCOUNT_BYTES);
        if (account.address() == 0) {
            return false;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment groups = arena.allocate(JAVA_INT, MAX_GROUPS);
            int count = Libc.getgrouplist(
                    account.get(ADDRESS, ACCOUNT_NAME),
                    account.get(JAVA_INT, ACCOUNT_GROUP),
                    groups,
                    arena.allocateFrom(JAVA_INT, MAX_GROUPS));
            return IntStream.range(0, count).anyMatch(i -> groups.getAtIndex(JAVA_INT, i) == group);
        }
    }

    private static List<Integer> groups() throws IOException {
        return Files.readAllLines(PROCESS.resolve("status"), ISO_8859_1).stream()
                .filter(line -> line.startsWith("Gid:") || line.startsWith("Groups:"))
                .flatMap(line -> Stream.of(line.split("\\s+")).skip(1))
                .map(Integer::parseUnsignedInt)
                .toList();
    }

    /**
     * Permanently switches every thread of a root process to that user, with the groups of the user's account and the
     * given groups. Returns false if the process may not change groups, as in a container without that capability.
     *
     * @throws IOException if the groups have changed but the user has not; the process must then stop
     */
    public static boolean become(int user, List<Integer> moreGroups) throws IOException {
        MemorySegment account = Libc.getpwuid(user).reinterpret(ACCOUNT_BYTES);
        boolean hasAccount = account.address() != 0;
        int group = hasAccount
                ? account.get(JAVA_INT, ACCOUNT_GROUP)
                : moreGroups.stream().findFirst().orElse(NO_GROUP);
        if (hasAccount ? Libc.initgroups(account.get(ADDRESS, ACCOUNT_NAME), group) != 0 : !setGroups(List.of())) {
            return false;
        }
        if (Libc.setgid(group) != 0
                || !setGroups(Stream.concat(groups().stream(), moreGroups.stream())
                        .distinct()
                        .toList())
                || Libc.setuid(user) != 0) {
            throw new IOException(
                    "root cannot become user " + Integer.toUnsignedString(user) + " here: run as that user");
        }
        return true;
    }

    private static boolean setGroups(List<Integer> groups) {
        try (Arena arena = Arena.ofConfined()) {
            int[] numbers = groups.stream().mapToInt(Integer::intValue).toArray();
            return Libc.setgroups(numbers.length, arena.allocateFrom(JAVA_INT, numbers)) == 0;
        }
    }
}
